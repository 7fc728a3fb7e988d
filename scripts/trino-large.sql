-- A made-up log of 200 million requests, for timing: 2,000 users on 10 days, each day with 500 picks of a host that is
-- asked for 20 times. Hosts follow a power law over a million names, and 15% of picks go to a user's 60 favorites.
CREATE TABLE hive.logs.large WITH (format = 'PARQUET', partitioned_by = ARRAY['day']) AS
WITH picks AS (
	SELECT person, day, pick, from_big_endian_64(xxhash64(to_big_endian_64((day * 2000 + person) * 500 + pick))) AS dice
	FROM UNNEST(sequence(0, 9)) d(day), UNNEST(sequence(0, 1999)) u(person), UNNEST(sequence(0, 499)) p(pick)
), choices AS (
	SELECT person, day, abs(dice % 80000) AS second,
		IF(pick < 75, from_big_endian_64(xxhash64(to_big_endian_64(-person * 60 - CAST(pow(60, abs(dice % 1000) / 1e3) AS bigint)))), dice) AS site
	FROM picks
), visits AS (
	SELECT 'user' || CAST(person AS varchar) AS "user", DATE '2026-03-02' + day * INTERVAL '1' DAY AS day, second,
		'www.site' || CAST(CAST(pow(1e6, abs(site / 1000 % 10000000) / 1e7) AS bigint) AS varchar) || '.example' AS host
	FROM choices
)
SELECT date_add('second', second + 300 * again, CAST(day AS timestamp)) AS time, "user", host, day
FROM visits, UNNEST(sequence(0, 19)) r(again)
