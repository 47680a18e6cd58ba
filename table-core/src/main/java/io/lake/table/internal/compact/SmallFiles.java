package io.lake.table.internal.compact;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Merges the small files of an append-only table, as a replace commit. Files are merged with others
 * of about their size, so that a row is rewritten only a few times. A plan is in memory alone, and
 * there must be one at a time.
 */
public final class SmallFiles {
  /** How many files of one tier are merged, and so also the ratio between tiers. */
  private static final int FAN_IN = 8;

  private static final long LOWEST_TIER_BYTES = 256 << 10;
  private static final int MOST_FILES_PER_REWRITE = 256;
  private static final int MOST_REWRITES_PER_PLAN = 64;

  private final TableOwner owner;
  private final long fullBytes;

  /** The target is a size before compression, which is taken to shrink rows to a quarter. */
  public SmallFiles(TableOwner owner, long targetFileBytes) {
    this.owner = owner;
    this.fullBytes = targetFileBytes / 4;
  }

  /**
   * Empty if nothing is worth merging, or if no time is free.
   *
   * @param quietAt a partition that has had no new file since then has all its small files merged
   */
  public Optional<RewritePlan> plan(long quietAt) throws IOException {
    return plan(quietAt, Long.MAX_VALUE);
  }

  /** The same for all small files that were published by a time, and for no others. */
  public Optional<RewritePlan> planPublishedBy(long time) throws IOException {
    return plan(time, time);
  }

  /** Whether {@link #planPublishedBy} has nothing left to merge. */
  public boolean isMergedUpTo(long time) throws IOException {
    return owner.exclusively(state -> batches(state, time, time).isEmpty());
  }

  private Optional<RewritePlan> plan(long quietAt, long publishedBy) throws IOException {
    return owner.exclusively(
        state -> {
          List<List<FileSlice>> batches = batches(state, quietAt, publishedBy);
          return batches.isEmpty()
              ? Optional.empty()
              : owner.times().nextForService().map(time -> planOf(time, batches));
        });
  }

  private List<List<FileSlice>> batches(TableState state, long quietAt, long publishedBy) {
    List<FileSlice> outdated = state.slicesWithOldColumns();
    if (!outdated.isEmpty()) {
      return outdated.stream().limit(MOST_FILES_PER_REWRITE).map(List::of).toList();
    }
    return state.slices().stream()
        .filter(
            slice ->
                slice.logs().isEmpty()
                    && slice.baseBytes() < fullBytes / 2
                    && isPublishedBy(state, slice, publishedBy))
        .collect(
            Collectors.groupingBy(
                slice -> slice.group().partition(), TreeMap::new, Collectors.toList()))
        .values()
        .stream()
        .flatMap(small -> worthMerging(state, small, quietAt))
        .flatMap(this::batchesOf)
        .limit(MOST_REWRITES_PER_PLAN)
        .toList();
  }

  private static boolean isPublishedBy(TableState state, FileSlice slice, long time) {
    return requireNonNull(state.groups().get(slice.group())).stream()
        .allMatch(file -> file.publishedAt() <= time);
  }

  private static Stream<List<FileSlice>> worthMerging(
      TableState state, List<FileSlice> small, long quietAt) {
    boolean quiet = small.stream().allMatch(slice -> isPublishedBy(state, slice, quietAt));
    return quiet
        ? Stream.of(small)
        : small.stream().collect(Collectors.groupingBy(SmallFiles::tierOf)).values().stream()
            .filter(tier -> tier.size() >= FAN_IN);
  }

  private static int tierOf(FileSlice slice) {
    int tier = 0;
    for (long limit = LOWEST_TIER_BYTES; slice.baseBytes() > limit; limit *= FAN_IN) {
      tier++;
    }
    return tier;
  }

  /** Runs of at least two files that fill no more than one. */
  private Stream<List<FileSlice>> batchesOf(List<FileSlice> slices) {
    List<List<FileSlice>> batches = new ArrayList<>();
    List<FileSlice> batch = new ArrayList<>();
    long bytes = 0;
    for (FileSlice slice : slices) {
      if (bytes + slice.baseBytes() > fullBytes || batch.size() == MOST_FILES_PER_REWRITE) {
        batches.add(batch);
        batch = new ArrayList<>();
        bytes = 0;
      }
      batch.add(slice);
      bytes += slice.baseBytes();
    }
    batches.add(batch);
    return batches.stream().filter(files -> files.size() > 1);
  }

  private RewritePlan planOf(InstantTime time, List<List<FileSlice>> batches) {
    List<Rewrite> rewrites = new ArrayList<>();
    for (List<FileSlice> batch : batches) {
      FileGroupId target =
          new FileGroupId(
              batch.get(0).group().partition(), "lake-" + time + "-m" + rewrites.size());
      rewrites.add(new Rewrite(target, List.copyOf(batch), HiddenLogs.NONE));
    }
    List<FileGroupId> replaced =
        batches.stream().flatMap(List::stream).map(FileSlice::group).toList();
    return new RewritePlan(
        time,
        rewrites,
        (state, completion, baseFiles) ->
            owner.publish(
                new Commit(
                        TimelineInstant.completed(time, Action.REPLACE_COMMIT, completion),
                        Commit.CLUSTER,
                        baseFiles,
                        replaced)
                    .addTo(new Transaction(), List.of(), owner, state)));
  }

  /** Whether a group was made by a merge, and so has rows of earlier commits. */
  static boolean isMerged(FileGroupId group) {
    return group.fileId().matches("lake-\\d+-m\\d+");
  }
}
