-- session: FBUMBLEROOT
-- step: initial
SELECT depot, AVG(transit_days) AS days FROM logistics.shipments WHERE shipped_on >= '2026-05-01' GROUP BY depot;
-- step: refinement
SELECT depot, AVG(transit_days) AS days FROM logistics.shipments
WHERE shipped_on >= '2026-05-01' AND service_level = 'express' GROUP BY depot;
-- step: refinement
SELECT depot, AVG(transit_days) AS days FROM logistics.shipments
WHERE shipped_on >= '2026-01-01' AND service_level = 'express' GROUP BY depot;
-- step: pivot
SELECT depot, SUM(freight_cost) AS spend FROM logistics.shipments
WHERE shipped_on >= '2026-01-01' AND service_level = 'express' GROUP BY depot;

-- session: FBUMBLEROOT
-- step: initial
SELECT c.carrier_id, c.carrier_name, COUNT(*) AS late_shipments
FROM logistics.shipments s JOIN logistics.carriers c ON c.carrier_id = s.carrier_id
WHERE s.is_late GROUP BY 1, 2 ORDER BY 3 DESC;
-- step: coreference
SELECT depot, COUNT(*) AS late_shipments FROM logistics.shipments
WHERE is_late AND carrier_id = {first 1 carrier_id} GROUP BY depot;
-- step: pivot
SELECT DATE_TRUNC('month', shipped_on) AS month, COUNT(*) AS late_shipments FROM logistics.shipments
WHERE is_late AND carrier_id = {same} GROUP BY month ORDER BY month;

-- session: TFIZZLEWORTH
-- step: initial
SELECT c.transport_mode, SUM(s.freight_cost) / SUM(s.wt_kg) AS cost_per_kg
FROM logistics.shipments s JOIN logistics.carriers c ON c.carrier_id = s.carrier_id GROUP BY 1;
-- step: clarification_request
SELECT DISTINCT service_level FROM logistics.shipments;
-- step: refinement
SELECT c.transport_mode, SUM(s.freight_cost) / SUM(s.wt_kg) AS cost_per_kg
FROM logistics.shipments s JOIN logistics.carriers c ON c.carrier_id = s.carrier_id
WHERE s.service_level = 'standard' GROUP BY 1;
-- step: refinement
SELECT c.transport_mode, SUM(s.freight_cost) / SUM(s.wt_kg) AS cost_per_kg
FROM logistics.shipments s JOIN logistics.carriers c ON c.carrier_id = s.carrier_id
WHERE s.service_level = 'standard' AND s.wt_kg > 100 GROUP BY 1;

-- session: FBUMBLEROOT
-- step: initial
SELECT shipment_id, depot, wt_kg FROM logistics.shipments ORDER BY wt_kg DESC LIMIT 20;
-- step: refinement
SELECT shipment_id, depot, wt_kg FROM logistics.shipments WHERE depot <> 'north' ORDER BY wt_kg DESC LIMIT 20;
-- step: refinement
SELECT shipment_id, depot, wt_kg FROM logistics.shipments WHERE depot <> 'north' ORDER BY wt_kg DESC LIMIT 5;
-- step: coreference
SELECT recipient_name, shipped_on, freight_cost FROM logistics.shipments WHERE shipment_id = {first 1 shipment_id};

-- session: OTUMBLEWICK via looker
-- step: initial
SELECT shipments.service_level AS "shipments.service_level", COUNT(*) AS "shipments.count"
FROM logistics.shipments AS shipments
WHERE (shipments.depot) = 'south'
GROUP BY 1 ORDER BY 2 DESC FETCH NEXT 500 ROWS ONLY;
-- step: comparison
SELECT shipments.service_level AS "shipments.service_level", shipments.depot AS "shipments.depot",
    COUNT(*) AS "shipments.count"
FROM logistics.shipments AS shipments
WHERE (shipments.depot) IN ('south', 'north')
GROUP BY 1, 2 ORDER BY 3 DESC FETCH NEXT 500 ROWS ONLY;

-- session: BMOSSBOTTOM
-- step: initial
-- error: 002028 SQL compilation error: ambiguous column name 'CARRIER_ID'
select carrier_id, sum(freight_cost) as spend
from logistics.shipments s join logistics.carriers c on c.carrier_id = s.carrier_id
where transport_mode = 'air' group by 1;
-- step: correction
select s.carrier_id, sum(freight_cost) as spend
from logistics.shipments s join logistics.carriers c on c.carrier_id = s.carrier_id
where transport_mode = 'air' group by 1;
-- step: refinement
select s.carrier_id, sum(freight_cost) as spend
from logistics.shipments s join logistics.carriers c on c.carrier_id = s.carrier_id
where transport_mode = 'road' group by 1;
-- step: reset
select team, count(*) as agents from support.agents group by 1;

-- session: FBUMBLEROOT
-- step: initial
SELECT DATE_TRUNC('month', shipped_on) AS month, SUM(freight_cost) AS spend
FROM logistics.shipments WHERE YEAR(shipped_on) = 2025 GROUP BY 1;
-- step: pivot
WITH monthly AS (
    SELECT DATE_TRUNC('month', shipped_on) AS month, SUM(freight_cost) AS spend
    FROM logistics.shipments WHERE YEAR(shipped_on) = 2025 GROUP BY 1
)
SELECT AVG(spend) AS average_month FROM monthly;
-- step: refinement
WITH monthly AS (
    SELECT DATE_TRUNC('month', shipped_on) AS month, SUM(freight_cost) AS spend
    FROM logistics.shipments WHERE YEAR(shipped_on) = 2026 GROUP BY 1
)
SELECT AVG(spend) AS average_month FROM monthly;

-- session: LCRINKLETON via metabase
-- step: initial
SELECT shipment_id, shipped_on, is_late FROM logistics.shipments WHERE recipient_name = 'Isolde Puddlefoot';
-- step: refinement
SELECT shipment_id, shipped_on, is_late FROM logistics.shipments WHERE recipient_name = 'Isolde Puddlefoot'
ORDER BY shipped_on DESC LIMIT 3;

-- session: FBUMBLEROOT
-- step: initial
SELECT depot, COUNT_IF(is_late) / COUNT(*) AS late_rate FROM logistics.shipments GROUP BY depot;
-- step: refinement
SELECT depot, COUNT_IF(is_late) / COUNT(*) AS late_rate FROM logistics.shipments
WHERE shipped_on BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY depot ORDER BY late_rate DESC;
-- step: pivot
SELECT service_level, COUNT_IF(is_late) / COUNT(*) AS late_rate FROM logistics.shipments
WHERE shipped_on BETWEEN '2026-01-01' AND '2026-06-30' GROUP BY service_level ORDER BY late_rate DESC;
