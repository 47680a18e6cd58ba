package io.lake.ingest;

import io.lake.ingest.input.RecordSource;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An input that one task reads piece by piece, in order. */
interface Feed extends Serializable {
  /**
   * Starts after the given positions.
   *
   * @param positions how far the input has been read; the reader keeps them current
   */
  Cursor open(Map<String, String> positions) throws IOException;

  interface Cursor {
    /** Null if there is nothing more for now. */
    @Nullable Piece next() throws IOException;

    /** Other positions that must be committed with the first rows of the last piece. */
    default Map<String, String> moved() {
      return Map.of();
    }
  }

  /** A file, or one commit of a table. */
  interface Piece extends RecordSource {
    /** The name of the position that this piece moves. */
    String name();

    /** How many of its rows the table already has. */
    long rowsRead();

    /** Whether a position can lie inside it. */
    boolean isDivisible();

    String positionAfter(long rows, boolean end);
  }
}
