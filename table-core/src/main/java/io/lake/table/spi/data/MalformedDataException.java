package io.lake.table.spi.data;

import io.lake.LakeException;

/** Data that violates its format. The caller that knows the file catches this and adds its name. */
public final class MalformedDataException extends LakeException {
  private static final long serialVersionUID = 1L;

  public MalformedDataException(String problem) {
    super(problem);
  }
}
