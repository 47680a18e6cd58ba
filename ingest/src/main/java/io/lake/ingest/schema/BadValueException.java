package io.lake.ingest.schema;

import io.lake.LakeException;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;

/** A value that its column cannot hold. Whoever knows the row catches this and names the place. */
public final class BadValueException extends LakeException {
  private static final long serialVersionUID = 1L;

  /** What would make room for the value. */
  public enum Kind {
    /** A field that its {@code ROW} lacks. */
    NEW_FIELD,
    /** More digits after the point. */
    TOO_FINE,
    /** A flag that says how it is written. */
    AMBIGUOUS,
    OTHER
  }

  private final Kind kind;

  BadValueException(String problem, Kind kind) {
    super(problem);
    this.kind = kind;
  }

  BadValueException(Object value, String problem, Kind kind) {
    this(Text.quote(ValueText.of(value)) + " " + problem, kind);
  }

  public Kind kind() {
    return kind;
  }
}
