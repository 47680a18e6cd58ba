package io.lake.ingest.schema;

import io.lake.LakeException;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;

/** A value that its column cannot hold. Whoever knows the row catches this and names the place. */
public final class BadValueException extends LakeException {
  private static final long serialVersionUID = 1L;

  private final boolean newField;

  BadValueException(String problem) {
    this(problem, false);
  }

  BadValueException(String problem, boolean newField) {
    super(problem);
    this.newField = newField;
  }

  BadValueException(Object value, String problem) {
    this(Text.quote(ValueText.of(value)) + " " + problem);
  }

  /** Whether the value has a field that its {@code ROW} lacks. */
  public boolean isNewField() {
    return newField;
  }
}
