-- case: two facts that share only a table of labels
-- = initial
select s.city, sum(w.kg) from waste_pickups w join sites s on s.site_id = w.site_id group by 1
-- = reset
select s.city, count(*) from fire_drills d join sites s on s.site_id = d.site_id group by 1
-- = refinement 1
select s.city, sum(w.kg) from waste_pickups w join sites s on s.site_id = w.site_id where w.stream = 'glass' group by 1

-- case: both start from the calendar
-- = initial
select c.week, count(b.id) from calendar c left join births b on b.day = c.day group by 1
-- = reset
select c.week, count(*) from calendar c join weddings w on w.day = c.day group by 1

-- case: a table of labels becomes the subject
-- = initial
select s.city, sum(w.kg) from waste_pickups w join sites s on s.site_id = w.site_id group by 1
-- = pivot 1
select city, count(*) from sites group by 1

-- case: tables of one name in two schemas
-- = initial
select kind, count(*) from web.events where day = current_date group by 1
-- = reset
select venue, sum(seats) from arena.events group by 1

-- case: three tabs
-- dialect: mysql
-- = initial
select hive, sum(kg) from honey group by hive
-- = reset
select field, avg(ph) from soil_tests group by field
-- = reset
select * from tractors where hours > 5000
-- = rerun 1
select hive, sum(kg) from honey group by hive
-- = pivot 2
select year(taken_on), avg(ph) from soil_tests group by 1
-- = refinement 3
select make, hours from tractors where hours > 5000 order by hours desc
-- = refinement 1
select hive, sum(kg) from honey where year = 2026 group by hive

-- case: an undo, and an edit after it
-- = initial
select hive, sum(kg) from honey group by hive
-- = pivot 1
select flower, sum(kg) from honey group by flower
-- = pivot 1
-- confidence: low
select hive, sum(kg) from honey group by 1
-- = refinement 3
select hive, sum(kg) from honey group by 1 having sum(kg) > 20

-- case: a filter is taken off again
-- = initial
select hive, sum(kg) from honey where year = 2026 group by hive
-- = refinement 1
select hive, sum(kg) from honey where year = 2026 and flower = 'lime' group by hive
-- = refinement 2
select hive, sum(kg) from honey where flower = 'lime' group by hive

-- case: one value after another
-- = initial
select hive, sum(kg) from honey group by hive
-- = refinement 1
select hive, sum(kg) from honey where flower = 'lime' group by hive
-- = refinement 2
select hive, sum(kg) from honey where flower = 'heather' group by hive
-- = refinement 3
select hive, sum(kg) from honey where flower in ('heather', 'clover') group by hive

-- case: going back past a long detour
-- = initial
select hive, sum(kg), max(kg) from honey where year = 2026 group by hive order by 2 desc limit 10
-- = pivot 1
select * from honey where year = 2026 and kg > 30
-- = pivot 2
select flower, count(*) from honey where year = 2026 and kg > 30 group by 1
-- = refinement/limit 1
select hive, sum(kg), max(kg) from honey where year = 2026 group by hive order by 2 desc limit 25

-- case: queries without a table
-- = initial
select 1
-- = reset
select hive from honey
-- = reset
select now()
-- = refinement 2
select hive, kg from honey

-- case: filtered aggregates set two earlier turns side by side
-- dialect: postgres
-- = initial
select pitch, count(*) from fixtures where league = 'youth' group by 1
-- = refinement 1
select pitch, count(*) from fixtures where league = 'senior' group by 1
-- = comparison/conditional 1 2
select pitch, count(*) filter (where league = 'youth') y, count(*) filter (where league = 'senior') s from fixtures group by 1
-- = refinement 3
select pitch, count(*) filter (where league = 'youth') y, count(*) filter (where league = 'senior') s, count(*) filter (where league = 'veteran') v from fixtures group by 1
-- = pivot 4
select referee, count(*) filter (where league = 'youth') y, count(*) filter (where league = 'senior') s, count(*) filter (where league = 'veteran') v from fixtures group by 1

-- case: one conditional count is just a measure
-- = initial
select pitch, count(*) from fixtures group by 1
-- = refinement/measures 1
select pitch, count(*), sum(case when abandoned then 1 else 0 end)::float / count(*) as rate from fixtures group by 1

-- case: two totals as subqueries
-- = initial
select sum(gate) from fixtures where season = 2026
-- = comparison/join 1
select (select sum(gate) from fixtures where season = 2026) as now, (select sum(gate) from fixtures where season = 2025) as before

-- case: a summary joined to itself a year apart
-- = initial
select season, sum(gate) g from fixtures group by 1
-- = comparison/join 1
with y as (select season, sum(gate) g from fixtures group by 1) select a.season, a.g, b.g as before from y a left join y b on b.season = a.season - 1

-- case: LAG over a wrapped summary, then a running total
-- = initial
select season, sum(gate) g from fixtures group by 1
-- = refinement 1
select season, sum(gate) g, sum(sum(gate)) over (order by season) from fixtures group by 1
-- = comparison/lag 1
select season, g, g - lag(g) over w from (select season, sum(gate) g from fixtures group by 1) t window w as (order by season)

-- case: a filter widened by OR, with its column grouped
-- = initial
select avg(goals) from fixtures where surface = 'grass'
-- = comparison/widened 1
select surface, avg(goals) from fixtures where (surface = 'grass' or surface = 'turf') group by surface

-- case: a union of two earlier turns without labels
-- = initial
select season, avg(goals) from fixtures where season = 2026 group by 1
-- = refinement 1
select season, avg(goals) from fixtures where season = 2016 group by 1
-- = comparison/union 1 2
select season, avg(goals) from fixtures where season = 2026 group by 1 union all select season, avg(goals) from fixtures where season = 2016 group by 1

-- case: actuals from one tab and targets from another
-- = initial
select club, sum(raised) raised from donations group by 1
-- = reset
select club, sum(amount) wanted from fundraising_targets group by 1
-- = comparison/join 1 2
select d.club, raised, wanted, raised / wanted from (select club, sum(raised) raised from donations group by 1) d
join (select club, sum(amount) wanted from fundraising_targets group by 1) t on t.club = d.club

-- case: another quantity joined on is a new measure
-- = initial
select club, sum(raised) raised from donations group by 1
-- = refinement 1
with d as (select club, sum(raised) raised from donations group by 1), m as (select club, count(*) members from members group by 1)
select d.club, raised, members from d left join m using (club)

-- case: DuckDB's PIVOT statement
-- dialect: duckdb
-- = initial
select pitch, sum(gate) from fixtures where season = 2026 group by all
-- = comparison/pivot 1
pivot fixtures on season in (2025, 2026) using sum(gate) group by pitch

-- case: samples are peeks, and a filtered star is not
-- dialect: snowflake
-- = peek
select * from lighthouses sample (10 rows)
-- = initial
select * from lighthouses where is_manned limit 10
-- = peek
show columns in table keepers
-- = pivot 2
select count(*) from lighthouses where is_manned
