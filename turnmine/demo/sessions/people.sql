-- session: MSNUGGLEWICK
-- step: initial
SELECT d.department, COUNT(*) AS headcount
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on IS NULL GROUP BY 1 ORDER BY 2 DESC;
-- step: pivot
SELECT d.department, e.job_level, COUNT(*) AS headcount
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on IS NULL GROUP BY 1, 2 ORDER BY 3 DESC;
-- step: refinement
SELECT d.department, e.job_level, COUNT(*) AS headcount
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on IS NULL AND e.work_mode = 'remote' GROUP BY 1, 2 ORDER BY 3 DESC;
-- step: pivot
SELECT e.job_level, COUNT(*) AS headcount
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on IS NULL AND e.work_mode = 'remote' GROUP BY 1 ORDER BY 2 DESC;

-- session: MSNUGGLEWICK
-- step: initial
SELECT full_name, job_level, salary FROM people.employees WHERE full_name = 'Cornelius Pennywhistel';
-- step: correction
SELECT full_name, job_level, salary FROM people.employees WHERE full_name = 'Cornelius Pennywhistle';
-- step: refinement
SELECT full_name, job_level, salary, hired_on FROM people.employees WHERE full_name = 'Cornelius Pennywhistle';

-- session: JPICKLEWORTH
-- step: initial
SELECT job_level, AVG(salary) AS average_salary FROM people.employees WHERE left_on IS NULL GROUP BY job_level;
-- step: clarification_request
SELECT DISTINCT work_mode FROM people.employees;
-- step: refinement
SELECT job_level, AVG(salary) AS average_salary FROM people.employees
WHERE left_on IS NULL AND work_mode = 'office' GROUP BY job_level;
-- step: comparison
SELECT job_level,
       AVG(CASE WHEN work_mode = 'office' THEN salary END) AS office,
       AVG(CASE WHEN work_mode = 'remote' THEN salary END) AS remote
FROM people.employees WHERE left_on IS NULL GROUP BY job_level;

-- session: MSNUGGLEWICK
-- step: initial
SELECT employee_id, SUM(days_off) AS days_off FROM people.absences WHERE YEAR(started_on) = 2026
GROUP BY employee_id ORDER BY 2 DESC, 1 LIMIT 10;
-- step: coreference
SELECT full_name, job_level FROM people.employees WHERE employee_id IN ({first 2 employee_id});

-- session: LCRINKLETON via metabase
-- step: initial
SELECT YEAR(hired_on) AS year, COUNT(*) AS hires FROM people.employees GROUP BY 1 ORDER BY 1;
-- step: refinement
SELECT YEAR(hired_on) AS year, COUNT(*) AS hires FROM people.employees WHERE job_level = 'senior' GROUP BY 1 ORDER BY 1;
-- step: rerun
select year(hired_on) as year, count(*) as hires
from people.employees
where job_level = 'senior'
group by year
order by year;
-- step: refinement
SELECT YEAR(hired_on) AS year, COUNT(*) AS hires FROM people.employees WHERE job_level = 'junior' GROUP BY 1 ORDER BY 1;

-- session: LCRINKLETON via metabase
-- step: initial
-- error: 002003 SQL compilation error: Object 'FABLEWICK.PEOPLE.ABSENCE' does not exist or not authorized.
SELECT absence_type, SUM(days_off) AS days FROM people.absence GROUP BY 1;
-- step: correction
SELECT absence_type, SUM(days_off) AS days FROM people.absences GROUP BY 1;
-- step: pivot
SELECT DATE_TRUNC('quarter', started_on) AS quarter, SUM(days_off) AS days FROM people.absences GROUP BY 1 ORDER BY 1;
-- step: refinement
SELECT DATE_TRUNC('quarter', started_on) AS quarter, SUM(days_off) AS days FROM people.absences
WHERE absence_type = 'vacation' GROUP BY 1 ORDER BY 1;

-- session: MSNUGGLEWICK
-- step: peek
SELECT * FROM people.employees LIMIT 5;
-- step: initial
SELECT full_name, hired_on, left_on FROM people.employees WHERE left_on >= '2026-01-01';
-- step: pivot
SELECT COUNT(*) AS leavers FROM people.employees WHERE left_on >= '2026-01-01';
-- step: pivot
SELECT d.division, COUNT(*) AS leavers
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on >= '2026-01-01' GROUP BY d.division;

-- session: WGRUMBLETON
-- step: initial
-- error: 002003 SQL compilation error: Schema 'FABLEWICK.DEV_MSNUGGLEWICK' does not exist or not authorized.
SELECT job_level, SUM(bonus) AS bonuses FROM dev_msnugglewick.bonus_plan GROUP BY 1;
-- step: reset
SELECT d.department, SUM(e.salary) AS payroll
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on IS NULL GROUP BY 1;
-- step: refinement
SELECT d.department, SUM(e.salary) AS payroll
FROM people.employees e JOIN people.departments d ON d.department_id = e.department_id
WHERE e.left_on IS NULL GROUP BY 1 ORDER BY payroll DESC LIMIT 3;
