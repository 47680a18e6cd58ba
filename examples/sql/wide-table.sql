-- Builds one row for each customer from two inputs, with no join.
-- Run it with: bin/lake sql -f examples/sql/wide-table.sql

CREATE TABLE customers (
  id         BIGINT,
  name       STRING,
  city       STRING,
  edited_at  BIGINT,
  last_order DECIMAL(10, 2),
  ordered_at BIGINT,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'lake',
  'path' = '/tmp/lake-examples/customers',
  'column.edited_at.orders' = 'name, city',
  'column.ordered_at.orders' = 'last_order'
);

-- Each insert sets the columns that it lists. Ada's older order arrives last, and is dropped.
EXECUTE STATEMENT SET
BEGIN
  INSERT INTO customers (id, name, city, edited_at) VALUES
    (1, 'Ada', 'Oslo', 100), (2, 'Bo', 'Lima', 100);
  INSERT INTO customers (id, last_order, ordered_at) VALUES
    (1, 30.00, 7), (1, 12.50, 5), (3, 8.00, 6);
END;

-- A NULL that is listed sets null.
INSERT INTO customers (id, city, edited_at) VALUES (2, CAST(NULL AS STRING), 101);

SELECT id, name, city, last_order FROM customers;
