-- session: PWAFFLEBY
-- step: initial
SELECT topic, COUNT(*) AS tickets FROM support.tickets
WHERE opened_at >= '2026-06-01' AND opened_at < '2026-07-01' GROUP BY topic ORDER BY tickets DESC;
-- step: refinement
SELECT topic, COUNT(*) AS tickets FROM support.tickets
WHERE opened_at >= '2026-06-01' AND opened_at < '2026-07-01' AND priority IN ('high', 'urgent')
GROUP BY topic ORDER BY tickets DESC;
-- step: pivot
SELECT DATE_TRUNC('week', opened_at) AS week, COUNT(*) AS tickets FROM support.tickets
WHERE opened_at >= '2026-06-01' AND opened_at < '2026-07-01' AND priority IN ('high', 'urgent')
GROUP BY week ORDER BY week;

-- session: PWAFFLEBY
-- step: peek
SHOW TABLES;
-- step: initial
SELECT a.agent_id, a.agent_name, AVG(t.csat) AS satisfaction
FROM support.tickets t JOIN support.agents a ON a.agent_id = t.agent_id
GROUP BY 1, 2 ORDER BY satisfaction LIMIT 5;
-- step: coreference
SELECT topic, AVG(csat) AS satisfaction FROM support.tickets WHERE agent_id = {first 1 agent_id} GROUP BY topic;
-- step: refinement
SELECT topic, AVG(csat) AS satisfaction, COUNT(*) AS tickets
FROM support.tickets WHERE agent_id = {same} GROUP BY topic;

-- session: HDILLYDALE
-- step: initial
SELECT ticket_id, topic, opened_at FROM support.tickets WHERE resolution_hours = NULL;
-- step: correction
SELECT ticket_id, topic, opened_at FROM support.tickets WHERE resolution_hours IS NULL;
-- step: refinement
SELECT ticket_id, topic, opened_at FROM support.tickets WHERE resolution_hours IS NULL AND priority = 'urgent';
-- step: refinement
SELECT ticket_id, topic, opened_at FROM support.tickets WHERE resolution_hours IS NULL AND priority = 'urgent'
ORDER BY opened_at LIMIT 10;

-- session: OTUMBLEWICK via looker
-- step: initial
SELECT agents.team AS "agents.team", AVG(tickets.resolution_hours) AS "tickets.average_resolution_hours"
FROM support.tickets AS tickets LEFT JOIN support.agents AS agents ON tickets.agent_id = agents.agent_id
GROUP BY 1 ORDER BY 1 FETCH NEXT 500 ROWS ONLY;
-- step: pivot
SELECT agents.team AS "agents.team", agents.shift AS "agents.shift",
    AVG(tickets.resolution_hours) AS "tickets.average_resolution_hours"
FROM support.tickets AS tickets LEFT JOIN support.agents AS agents ON tickets.agent_id = agents.agent_id
GROUP BY 1, 2 ORDER BY 1 FETCH NEXT 500 ROWS ONLY;
-- step: refinement
SELECT agents.team AS "agents.team", agents.shift AS "agents.shift",
    AVG(tickets.resolution_hours) AS "tickets.average_resolution_hours"
FROM support.tickets AS tickets LEFT JOIN support.agents AS agents ON tickets.agent_id = agents.agent_id
WHERE tickets.is_escalated
GROUP BY 1, 2 ORDER BY 1 FETCH NEXT 500 ROWS ONLY;

-- session: BMOSSBOTTOM
-- step: initial
select priority, median(resolution_hours) as typical_hours from support.tickets group by 1;
-- step: clarification_request
select distinct topic from support.tickets;
-- step: refinement
select priority, median(resolution_hours) as typical_hours from support.tickets where topic = 'billing' group by 1;
-- step: comparison
select priority, topic, median(resolution_hours) as typical_hours
from support.tickets where topic in ('billing', 'delivery') group by 1, 2;

-- session: PWAFFLEBY
-- step: initial
SELECT ticket_id, topic, status FROM support.tickets WHERE requester_email = 'caspian.hobblestone@example.com';
-- step: refinement
SELECT ticket_id, topic, status, csat FROM support.tickets WHERE requester_email = 'caspian.hobblestone@example.com';
-- step: pivot
SELECT status, COUNT(*) AS tickets FROM support.tickets
WHERE requester_email = 'caspian.hobblestone@example.com' GROUP BY status;

-- session: WGRUMBLETON
-- step: initial
SELECT COUNT(*) AS tickets FROM support.tickets WHERE status = 'open';
-- step: pivot
SELECT priority, COUNT(*) AS tickets FROM support.tickets WHERE status = 'open' GROUP BY priority;
-- step: pivot
SELECT ticket_id, topic, opened_at FROM support.tickets WHERE status = 'open' AND priority = 'high';
-- step: reset
SELECT depot, SUM(freight_cost) AS spend FROM logistics.shipments GROUP BY depot;
-- step: refinement
SELECT depot, SUM(freight_cost) AS spend FROM logistics.shipments WHERE YEAR(shipped_on) = 2026 GROUP BY depot;

-- session: ZFIDDLESTICK via mode
-- step: initial
-- error: 000979 SQL compilation error: [TICKETS.TOPIC] is not a valid group by expression
SELECT topic, AVG(csat) AS satisfaction FROM support.tickets WHERE status = 'closed';
-- step: correction
SELECT topic, AVG(csat) AS satisfaction FROM support.tickets WHERE status = 'closed' GROUP BY topic;
-- step: comparison
SELECT topic,
       AVG(IFF(YEAR(opened_at) = 2025, csat, NULL)) AS last_year,
       AVG(IFF(YEAR(opened_at) = 2026, csat, NULL)) AS this_year
FROM support.tickets WHERE status = 'closed' GROUP BY topic;

-- session: PWAFFLEBY
-- step: initial
SELECT agent_id, COUNT(*) AS escalations FROM support.tickets WHERE is_escalated
GROUP BY agent_id HAVING COUNT(*) > 14;
-- step: coreference
SELECT agent_name, team FROM support.agents
WHERE agent_id IN (SELECT agent_id FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())));

-- session: JPICKLEWORTH
-- step: initial
SELECT DATE_TRUNC('month', opened_at) AS month, COUNT(*) AS tickets FROM support.tickets GROUP BY 1 ORDER BY 1;
-- step: refinement
SELECT DATE_TRUNC('month', opened_at) AS month, COUNT(*) AS tickets FROM support.tickets
WHERE topic = 'returns' GROUP BY 1 ORDER BY 1;
-- step: refinement
SELECT DATE_TRUNC('month', opened_at) AS month, COUNT(*) AS tickets FROM support.tickets
WHERE topic = 'warranty' GROUP BY 1 ORDER BY 1;
-- step: refinement
-- error: 000904 SQL compilation error: error line 2 at position 29 invalid identifier 'PRODUCT_LINE'
SELECT DATE_TRUNC('month', opened_at) AS month, COUNT(*) AS tickets FROM support.tickets
WHERE topic = 'warranty' AND product_line = 'tents' GROUP BY 1 ORDER BY 1;
