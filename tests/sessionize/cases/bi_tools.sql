-- case: Looker adds a filter, a dimension, then pivots the table
-- = initial
SELECT
    (TO_CHAR(DATE_TRUNC('month', rentals."STARTED_AT" ), 'YYYY-MM')) AS "rentals.started_month",
    COALESCE(SUM(( rentals."FEE"  ) ), 0) AS "rentals.total_fee"
FROM "BIKES"."RENTALS" AS rentals
GROUP BY (DATE_TRUNC('month', rentals."STARTED_AT" ))
ORDER BY 1 DESC
FETCH NEXT 500 ROWS ONLY
-- = refinement/filter 1
SELECT
    (TO_CHAR(DATE_TRUNC('month', rentals."STARTED_AT" ), 'YYYY-MM')) AS "rentals.started_month",
    COALESCE(SUM(( rentals."FEE"  ) ), 0) AS "rentals.total_fee"
FROM "BIKES"."RENTALS" AS rentals
LEFT JOIN "BIKES"."DOCKS" AS docks ON (rentals."DOCK_ID") = (docks."ID")
WHERE (docks."BOROUGH" ) = 'Northside'
GROUP BY (DATE_TRUNC('month', rentals."STARTED_AT" ))
ORDER BY 1 DESC
FETCH NEXT 500 ROWS ONLY
-- = pivot/drill_down 2
SELECT * FROM (
SELECT *, DENSE_RANK() OVER (ORDER BY z___min_rank) as z___pivot_row_rank FROM (
SELECT *, MIN(z___rank) OVER (PARTITION BY "rentals.started_month") as z___min_rank FROM (
SELECT *, RANK() OVER (ORDER BY "rentals.started_month" DESC, z__pivot_col_rank) AS z___rank FROM (
SELECT *, DENSE_RANK() OVER (ORDER BY "rentals.bike_kind" NULLS LAST) AS z__pivot_col_rank FROM (
SELECT
    rentals."BIKE_KIND" AS "rentals.bike_kind",
    (TO_CHAR(DATE_TRUNC('month', rentals."STARTED_AT" ), 'YYYY-MM')) AS "rentals.started_month",
    COALESCE(SUM(( rentals."FEE"  ) ), 0) AS "rentals.total_fee"
FROM "BIKES"."RENTALS" AS rentals
LEFT JOIN "BIKES"."DOCKS" AS docks ON (rentals."DOCK_ID") = (docks."ID")
WHERE (docks."BOROUGH" ) = 'Northside'
GROUP BY (DATE_TRUNC('month', rentals."STARTED_AT" )), 1) ww
) bb WHERE z__pivot_col_rank <= 16384
) aa
) xx
) zz
WHERE (z__pivot_col_rank <= 50 OR z___rank = 1) AND (z___pivot_row_rank <= 500) ORDER BY z___pivot_row_rank

-- case: Looker turns to symmetric aggregates when a filter brings in a join
-- dialect: mysql
-- = initial
SELECT boats.harbour AS `boats.harbour`, COALESCE(SUM(boats.mooring_fee), 0) AS `boats.fees`
FROM marina.boats AS boats GROUP BY 1 ORDER BY 2 DESC LIMIT 500
-- = refinement 1
SELECT boats.harbour AS `boats.harbour`,
  COALESCE((SUM(DISTINCT (CAST(FLOOR(COALESCE(boats.mooring_fee, 0) * (1000000 * 1.0)) AS DECIMAL(65, 0))
    + CAST(CONV(SUBSTR(MD5(boats.id), 1, 16), 16, 10) AS DECIMAL(65))))
    - SUM(DISTINCT CAST(CONV(SUBSTR(MD5(boats.id), 1, 16), 16, 10) AS DECIMAL(65)))) / (1000000 * 1.0), 0) AS `boats.fees`
FROM marina.boats AS boats LEFT JOIN marina.repairs AS repairs ON repairs.boat_id = boats.id
WHERE repairs.kind = 'hull' GROUP BY 1 ORDER BY 2 DESC LIMIT 500

-- case: Tableau over custom SQL
-- dialect: postgres
-- = initial
SELECT CAST("Custom SQL Query"."kiln" AS TEXT) AS "kiln", SUM("Custom SQL Query"."cracked") AS "sum:cracked:ok"
FROM (SELECT kiln, glaze, cracked, fired_on FROM pottery.firings WHERE NOT is_test) "Custom SQL Query" GROUP BY 1
-- = refinement 1
SELECT CAST("Custom SQL Query"."kiln" AS TEXT) AS "kiln", SUM("Custom SQL Query"."cracked") AS "sum:cracked:ok"
FROM (SELECT kiln, glaze, cracked, fired_on FROM pottery.firings WHERE NOT is_test) "Custom SQL Query"
WHERE (CAST(TRUNC(EXTRACT(YEAR FROM "Custom SQL Query"."fired_on")) AS INTEGER) = 2026) GROUP BY 1
-- = pivot/roll_up 2
SELECT SUM("Custom SQL Query"."cracked") AS "sum:cracked:ok"
FROM (SELECT kiln, glaze, cracked, fired_on FROM pottery.firings WHERE NOT is_test) "Custom SQL Query"
WHERE (CAST(TRUNC(EXTRACT(YEAR FROM "Custom SQL Query"."fired_on")) AS INTEGER) = 2026) HAVING (COUNT(1) > 0)

-- case: Tableau's top N is a join to the same table
-- = initial
SELECT "tolls"."plaza" AS "plaza", SUM("tolls"."fare") AS "sum:fare:ok" FROM "roads"."tolls" "tolls" GROUP BY 1
-- = refinement 1
SELECT "tolls"."plaza" AS "plaza", SUM("tolls"."fare") AS "sum:fare:ok"
FROM "roads"."tolls" "tolls"
INNER JOIN (SELECT "tolls"."plaza" AS "plaza", SUM("tolls"."fare") AS "$__alias__0" FROM "roads"."tolls" "tolls"
  GROUP BY 1 ORDER BY 2 DESC NULLS LAST LIMIT 10) "t0" ON ("tolls"."plaza" = "t0"."plaza")
GROUP BY 1

-- case: Tableau lists a filter's values, then applies it
-- = initial
SELECT "hives"."apiary" AS "apiary", AVG("hives"."honey_kg") AS "avg:honey_kg:ok" FROM "bees"."hives" "hives" GROUP BY 1
-- = clarification_request 1
SELECT "hives"."queen_breed" AS "queen_breed" FROM "bees"."hives" "hives" GROUP BY 1 ORDER BY 1 ASC NULLS FIRST
-- = refinement 1 2
SELECT "hives"."apiary" AS "apiary", AVG("hives"."honey_kg") AS "avg:honey_kg:ok" FROM "bees"."hives" "hives"
WHERE ("hives"."queen_breed" IN ('Buckfast', 'Carniolan')) GROUP BY 1

-- case: Power BI's nested selects
-- dialect: tsql
-- = initial
SELECT TOP (1000001) * FROM (
  SELECT [t1].[Depot] AS [c4], SUM([t1].[Litres]) AS [a0]
  FROM ((select [$Table].[Depot] as [Depot], [$Table].[Fuel] as [Fuel], [$Table].[Litres] as [Litres] from [dbo].[Refuels] as [$Table])) AS [t1]
  GROUP BY [t1].[Depot]) AS [MainTable] WHERE (NOT(([a0] IS NULL)))
-- = refinement/filter 1
SELECT TOP (1000001) * FROM (
  SELECT [t1].[Depot] AS [c4], SUM([t1].[Litres]) AS [a0]
  FROM ((select [$Table].[Depot] as [Depot], [$Table].[Fuel] as [Fuel], [$Table].[Litres] as [Litres] from [dbo].[Refuels] as [$Table])) AS [t1]
  WHERE ([t1].[Fuel] = N'Diesel') GROUP BY [t1].[Depot]) AS [MainTable] WHERE (NOT(([a0] IS NULL)))
-- = pivot/swap_key 2
select top 1000001 [rows].[Driver] as [Driver], sum([rows].[Litres]) as [C1]
from (select [_].[Driver], [_].[Litres] from [dbo].[Refuels] as [_] where [_].[Fuel] = N'Diesel') as [rows] group by [Driver]

-- case: Power BI's wrapper around a query typed before
-- = initial
SELECT Vineyard, SUM(Crates) AS Crates FROM dbo.Pickings WHERE Vintage = 2026 GROUP BY Vineyard
-- = rerun 1
select top 1000001 [Vineyard], [Crates] from (SELECT Vineyard, SUM(Crates) AS Crates FROM dbo.Pickings WHERE Vintage = 2026 GROUP BY Vineyard) as [_]

-- case: Metabase's source query and a binned key
-- dialect: postgres
-- = initial
SELECT "source"."breed" AS "breed", COUNT(*) AS "count" FROM (SELECT "public"."adoptions"."breed" AS "breed", "public"."adoptions"."adopted_at" AS "adopted_at" FROM "public"."adoptions") AS "source" GROUP BY "source"."breed" ORDER BY "source"."breed" ASC
-- = pivot/swap_key 1
SELECT DATE_TRUNC('week', "public"."adoptions"."adopted_at") AS "adopted_at", COUNT(*) AS "count" FROM "public"."adoptions" GROUP BY DATE_TRUNC('week', "public"."adoptions"."adopted_at") ORDER BY DATE_TRUNC('week', "public"."adoptions"."adopted_at") ASC
-- = pivot/time_bucket 2
SELECT CAST("public"."adoptions"."adopted_at" AS date) AS "adopted_at", COUNT(*) AS "count" FROM "public"."adoptions" GROUP BY CAST("public"."adoptions"."adopted_at" AS date) ORDER BY CAST("public"."adoptions"."adopted_at" AS date) ASC

-- case: an editor's row cap around each query
-- dialect: redshift
-- = initial
SELECT * FROM (select lift, count(*) rides from ski.scans group by 1) AS capped LIMIT 100
-- = refinement 1
SELECT * FROM (select lift, count(*) rides from ski.scans where pass_kind = 'season' group by 1) AS capped LIMIT 100
-- = peek
SELECT * FROM (select * from ski.lifts) AS capped LIMIT 100
-- = pivot/swap_measure 2
SELECT * FROM (select lift, avg(wait_s) from ski.scans where pass_kind = 'season' group by 1) AS capped LIMIT 100

-- case: a tool asks for the columns only
-- = initial
select lift, count(*) from ski.scans group by 1
-- = peek
SELECT * FROM (select lift, count(*) from ski.scans group by 1) t WHERE (0 = 1)
