package io.lake.ingest.input;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is needed to open an input file.
 *
 * @param keyColumns the names by which a CSV header is recognized
 * @param identity that of the table, also behind a transform
 * @param ignored the columns to leave out, which need not be readable
 * @param encoding the character set of text without a byte-order mark; null for UTF-8
 * @param format null to go by the content
 */
public record InputSettings(
    List<String> keyColumns,
    Identity identity,
    List<String> ignored,
    @Nullable String encoding,
    boolean setsBadRowsAside,
    @Nullable SourceFormat format,
    OldRows oldRows)
    implements Serializable {
  public InputSettings with(OldRows needed) {
    return new InputSettings(
        keyColumns, identity, ignored, encoding, setsBadRowsAside, format, needed);
  }

  public boolean readsChangeEvents() {
    return format == SourceFormat.DEBEZIUM_JSON;
  }
}
