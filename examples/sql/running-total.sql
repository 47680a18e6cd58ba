-- Keeps a total for each product in the table, and none in Flink's state. Each run adds to it.
-- Run it with: bin/lake sql -f examples/sql/running-total.sql

CREATE TABLE sales (
  product    STRING,
  units      BIGINT,
  best_price DECIMAL(10, 2),
  first_sold DATE,
  PRIMARY KEY (product) NOT ENFORCED
) WITH (
  'connector' = 'lake',
  'path' = '/tmp/lake-examples/sales',
  'column.units.merge' = 'sum',
  'column.best_price.merge' = 'max',
  'column.first_sold.merge' = 'min'
);

INSERT INTO sales VALUES
  ('tea', 10, 3.50, DATE '2026-03-02'),
  ('tea', 4, 3.90, DATE '2026-03-01'),
  ('rye', 2, 6.00, DATE '2026-03-02');

-- Another job, which starts with no state.
INSERT INTO sales VALUES ('tea', 1, 3.20, DATE '2026-03-03');

SELECT * FROM sales;
