package io.lake.replicate.source;

import static java.util.Objects.requireNonNull;

import io.lake.replicate.model.RowBatch;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.Standing;
import io.lake.replicate.model.TableName;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the source knows of one table. */
final class Replica {
  final TableName name;
  Standing.State state = Standing.State.COPYING;

  /** Whether the user has asked for its next copy. */
  boolean asked;

  /** Its task has been sent every transaction before this position. */
  long position;

  /** Its changes that are not sent yet. */
  @Nullable RowBatch batch;

  /** Whether the present transaction has changed it. */
  boolean touched;

  private @Nullable Shape shape;
  private List<String> signature = List.of();
  private int[] kept = {};
  private int[] key = {};

  Replica(TableName name) {
    this.name = name;
  }

  /** Null until it is first copied. */
  @Nullable Shape shape() {
    return shape;
  }

  void take(Shape next) {
    shape = next;
    signature = next.signature();
    List<SourceColumn> columns = next.columns();
    kept = IntStream.range(0, columns.size()).filter(i -> columns.get(i).type() != null).toArray();
    key =
        IntStream.of(kept)
            .filter(i -> next.key().isEmpty() || next.key().contains(columns.get(i).name()))
            .toArray();
  }

  boolean follows() {
    return state == Standing.State.FOLLOWING;
  }

  boolean has(List<String> logged) {
    return signature.equals(logged);
  }

  int[] keptPositions() {
    return kept;
  }

  boolean isSameKey(byte[][] before, byte[][] after) {
    // With no key, an update that changes nothing must not add a row.
    return !requireNonNull(shape).key().isEmpty()
        && IntStream.of(key).allMatch(i -> Arrays.equals(before[i], after[i]));
  }

  boolean omitsValues(byte[][] cells) {
    return IntStream.of(kept).anyMatch(i -> cells[i] == RowBatch.UNSENT);
  }
}
