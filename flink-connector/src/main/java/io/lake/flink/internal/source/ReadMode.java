package io.lake.flink.internal.source;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.ReadView;
import io.lake.table.spi.read.CommitFollower;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/**
 * Which part of the timeline a query reads. Points are as the user wrote them.
 *
 * @param asOf the snapshot, or the end of a range of changes; null for the latest
 * @param from if given, only the changes after it
 * @param deletes whether a bounded read of changes reports deletes
 * @param consumer the name under which a streaming read holds back cleaning
 */
public record ReadMode(
    ReadView view,
    @Nullable String asOf,
    @Nullable String from,
    boolean deletes,
    boolean streaming,
    @Nullable String consumer,
    Duration consumerLimit)
    implements Serializable {
  /** Refuses options that contradict each other. */
  public static ReadMode of(ReadableConfig options) {
    ReadMode mode =
        new ReadMode(
            options.get(LakeOptions.READ_VIEW),
            options.getOptional(LakeOptions.READ_AS_OF).orElse(null),
            options.getOptional(LakeOptions.READ_FROM).orElse(null),
            options.get(LakeOptions.READ_DELETES),
            options.get(LakeOptions.READ_STREAMING),
            options.getOptional(LakeOptions.READ_CONSUMER).orElse(null),
            options.get(LakeOptions.READ_CONSUMER_LIMIT));
    refuse(
        mode.streaming && mode.asOf != null,
        "A streaming read has no end. Leave out 'read.as-of', or start it with 'read.from'.");
    refuse(
        mode.view == ReadView.READ_OPTIMIZED && (mode.streaming || mode.from != null),
        "The read-optimized view cannot show changes. Leave out 'read.view', or 'read.from' and 'read.streaming'.");
    refuse(
        mode.deletes && mode.from == null && !mode.streaming,
        "'read.deletes' needs 'read.from': a snapshot includes no deletes.");
    refuse(
        mode.streaming && !options.getOptional(LakeOptions.READ_DELETES).orElse(true),
        "A streaming read always reports deletes. Leave out 'read.deletes'.");
    if (mode.consumer != null) {
      CommitFollower.checkConsumer(mode.consumer, mode.consumerLimit);
    }
    return mode;
  }

  /** Gives a bounded range of changes the end that it needs, if it has none. */
  ReadMode withEnd(Storage storage) throws IOException {
    return streaming || from == null || asOf != null
        ? this
        : new ReadMode(
            view,
            SplitPlanner.endOfRange(storage, from),
            from,
            deletes,
            false,
            consumer,
            consumerLimit);
  }

  /** For planning a query: waits until no commit can change the snapshot, or refuses. */
  SplitPlanner settledSnapshot(Storage storage) throws IOException {
    return asOf == null ? SplitPlanner.latest(storage) : SplitPlanner.settledAsOf(storage, asOf);
  }

  /** The snapshot that a bounded read is of. */
  SplitPlanner snapshot(Storage storage) throws IOException {
    SplitPlanner latest = SplitPlanner.latest(storage);
    return asOf == null ? latest : latest.asOf(asOf);
  }

  /** Narrows a request for all of that snapshot. */
  ScanRequest narrow(ScanRequest request, SplitPlanner snapshot) {
    return from == null ? request : request.changesAfter(snapshot.parseTime(from), deletes);
  }

  private static void refuse(boolean wrong, String message) {
    if (wrong) {
      throw new LakeException(message);
    }
  }
}
