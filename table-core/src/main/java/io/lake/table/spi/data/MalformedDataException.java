package io.lake.table.spi.data;

import io.lake.LakeException;

/** Bytes that do not follow their format. Whoever knows the file catches this and names it. */
public final class MalformedDataException extends LakeException {
  private static final long serialVersionUID = 1L;

  public MalformedDataException(String problem) {
    super(problem);
  }
}
