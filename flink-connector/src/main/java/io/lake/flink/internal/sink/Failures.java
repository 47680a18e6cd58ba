package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.table.spi.commit.CommitSession;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** Decides which failures are worth a restart. */
public final class Failures {
  private Failures() {}

  /**
   * A refusal or a bad row would only recur, so it ends the job and is not lost in a restart loop.
   */
  public static RuntimeException forFlink(LakeException failure) {
    return CommitSession.isFenced(failure) ? failure : new SuppressRestartsException(failure);
  }
}
