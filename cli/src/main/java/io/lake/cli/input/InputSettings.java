package io.lake.cli.input;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is needed to open an input file.
 *
 * @param keyColumns the names by which a CSV header is recognized
 * @param identity the columns that tell one row of the table from another, also behind a transform
 * @param encoding the character set of text without a byte-order mark; null for UTF-8
 * @param format null to go by the content
 */
public record InputSettings(
    List<String> keyColumns,
    List<String> identity,
    @Nullable String encoding,
    boolean setsBadRowsAside,
    @Nullable SourceFormat format,
    OldRows oldRows)
    implements Serializable {
  public InputSettings with(OldRows needed) {
    return new InputSettings(keyColumns, identity, encoding, setsBadRowsAside, format, needed);
  }
}
