package io.lake.qa.bench.rows;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Says which key each numbered row changes. Row n is sent by lane n % lanes and a key has one lane,
 * as in a keyed Kafka topic, so the last row to arrive is also the newest.
 */
public record Workload(Shape shape, long rows, long keys, int partitions, int lanes)
    implements Serializable {
  /** Two rows that each stray this often differ in one case of ten. */
  private static final double STRAYS = 0.052;

  private static final double DELETES = 0.2;

  /** Counts are rounded down to give every lane the same. */
  public Workload {
    rows = Math.max(1, rows / lanes) * lanes;
    keys = Math.max(1, keys / lanes) * lanes;
  }

  /** The same workload at another length, with as many rows to a key. */
  public Workload scaled(double factor) {
    return new Workload(shape, (long) (rows * factor), (long) (keys * factor), partitions, lanes);
  }

  /** The same workload, going on for more rows. */
  public Workload extendedBy(long more) {
    return new Workload(shape, rows + more, keys, partitions, lanes);
  }

  public List<String> primaryKey() {
    return shape == Shape.MOVE ? List.of("id") : List.of("region", "id");
  }

  /** What a table must hold after all rows, from a plain array of each key's last row. */
  public Digest expected() {
    if (shape == Shape.PARTIAL || shape == Shape.SUM) {
      return MergedRows.digestOf(this);
    }
    long[] last = new long[Math.toIntExact(shape == Shape.INSERT ? rows : keys)];
    Arrays.fill(last, -1);
    for (long n = 0; n < rows; n++) {
      last[(int) keyOf(n)] = isDelete(n) ? -1 : n;
    }
    Rows generator = new Rows(this);
    Digest.Builder digest = new Digest.Builder(generator.type());
    Arrays.stream(last).filter(n -> n >= 0).forEach(n -> digest.add(generator.get(n)));
    return digest.build();
  }

  /** The size of all rows' values, judged by the first thousand. */
  public double inputBytes() {
    Rows generator = new Rows(this);
    return rows * LongStream.range(0, 1000).map(generator::sizeOf).average().orElseThrow();
  }

  long keyOf(long n) {
    if (shape == Shape.INSERT) {
      return n;
    }
    long perLane = keys / lanes;
    double draw = Noise.fraction(n, 1);
    long rank = (long) (shape == Shape.SKEWED ? Math.pow(perLane + 1.0, draw) - 1 : draw * perLane);
    return Math.min(rank, perLane - 1) * lanes + n % lanes;
  }

  int partitionOf(long n, long key) {
    int home = (int) (Noise.fraction(key, 2) * partitions);
    return shape == Shape.MOVE && Noise.fraction(n, 3) < STRAYS
        ? (home + 1 + (int) (Noise.fraction(n, 4) * (partitions - 1))) % partitions
        : home;
  }

  boolean isDelete(long n) {
    return shape == Shape.DELETES && Noise.fraction(n, 5) < DELETES;
  }
}
