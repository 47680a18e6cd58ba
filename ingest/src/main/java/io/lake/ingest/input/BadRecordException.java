package io.lake.ingest.input;

import io.lake.LakeException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A record that cannot become a row. The records after it can still be read. */
public final class BadRecordException extends LakeException {
  private static final long serialVersionUID = 1L;

  private final @Nullable String text;

  /**
   * @param text the record, if it cannot be taken apart into its columns
   */
  public BadRecordException(String message, @Nullable String text) {
    super(message);
    this.text = text;
  }

  public Optional<String> text() {
    return Optional.ofNullable(text);
  }
}
