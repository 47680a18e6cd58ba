package io.lake.qa.bench.rows;

/** What the rows of a workload are like. */
public enum Shape {
  /** Keys are drawn evenly, and each stays in its partition. */
  UPSERT,
  /** Every row has a new key. */
  INSERT,
  /** The key is unique in the table, and a tenth of the updates change its partition. */
  MOVE,
  /** The key is text of 36 characters. */
  TEXT_KEYS,
  /** The n-th key is drawn 1/n as often as the first. */
  SKEWED,
  /** A row has 100 columns. */
  WIDE,
  /** A fifth of the rows are deletes. */
  DELETES,
  /** Two streams each send half of the rows, and set different columns. */
  PARTIAL,
  /** Two columns are summed over a key's rows. */
  SUM
}
