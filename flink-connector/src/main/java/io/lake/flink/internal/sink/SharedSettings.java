package io.lake.flink.internal.sink;

import io.lake.table.spi.table.Intent;
import java.io.Serializable;
import java.util.Objects;
import org.apache.avro.Schema;

/**
 * The settings of the operators behind a sink's encoders. An input that joins changes them, until
 * the job is submitted.
 */
final class SharedSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The schema that all inputs encode their rows in. */
  final Schema rows;

  private SinkSettings settings;

  SharedSettings(SinkSettings first, Schema rows) {
    this.settings = first;
    this.rows = rows;
  }

  SinkSettings get() {
    return settings;
  }

  /** Returns false, changing nothing, if one writer cannot serve both. */
  boolean join(SinkSettings other, Schema otherRows) {
    Intent a = settings.intent();
    Intent b = other.intent();
    Intent.Basis basis = a.basis() != null ? a.basis() : b.basis();
    if (a.kind() != Intent.Kind.INSERT
        || b.kind() != Intent.Kind.INSERT
        || (b.basis() != null && !b.basis().equals(basis))
        || !rows.equals(otherRows)
        || !settings.definition().equals(other.definition())
        || !settings.tuning().equals(other.tuning())
        || !Objects.equals(settings.parallelism(), other.parallelism())) {
      return false;
    }
    Intent both = a.with(b.traits()).withWholeUpdates(a.wholeUpdates() && b.wholeUpdates());
    settings =
        settings.withIntent(
            basis == null ? both : both.reading(basis, !both.has(Intent.Trait.ENDLESS)));
    return true;
  }
}
