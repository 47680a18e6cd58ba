package io.lake.table.internal.compact;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.SchemaCommits;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataFiles;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.apache.avro.Schema;

/** Puts compaction plans on the timeline and completes them. */
public final class Compactions {
  /** Makes every file group that has a log due. */
  public static final long EVERYTHING = Long.MAX_VALUE;

  /**
   * How far base files are behind.
   *
   * @param oldestLog when the oldest log that no base file covers was committed
   */
  public record Backlog(long logBytes, OptionalLong oldestLog) {}

  private final TableOwner owner;

  public Compactions(TableOwner owner) {
    this.owner = owner;
  }

  public static Backlog backlog(TableState state) {
    List<LoggedGroup> groups = LoggedGroup.allOf(state);
    return new Backlog(
        groups.stream().mapToLong(group -> group.slice().logBytes()).sum()
            + state.waitingLogs().bytes(),
        LongStream.concat(
                groups.stream().mapToLong(LoggedGroup::oldestLog), state.waitingSince().stream())
            .min());
  }

  /** The plans on the timeline, whichever owner made them. */
  public List<RewritePlan> pending() throws IOException {
    return owner.exclusively(
        state -> {
          List<RewritePlan> plans = new ArrayList<>();
          for (Edit.PutInstant put : state.pending(Action.COMPACTION)) {
            InstantTime time = put.instant().time();
            List<FileSlice> slices =
                put.targets().stream()
                    .map(group -> state.sliceAsOf(FileGroupId.parse(group), time))
                    .toList();
            Schema schema = SchemaCommits.forFilesOf(time, owner, state);
            plans.add(planOf(time, slices).forTable(owner.definition().withSchema(schema)));
          }
          return plans;
        });
  }

  /**
   * Plans the groups whose logs are costly or were published by {@code dueAt}. Empty if there are
   * none, or if no time is free.
   */
  public Optional<RewritePlan> plan(long dueAt) throws IOException {
    // The time is taken with the slices, so that the plan holds every log that completed before it.
    Optional<RewritePlan> plan =
        owner.exclusively(
            state -> {
              List<FileSlice> slices =
                  CompactionPolicy.choose(state, owner.definition(), dueAt, owner.clock().millis());
              return slices.isEmpty()
                  ? Optional.empty()
                  : owner.times().nextForService().map(time -> planOf(time, slices));
            });
    if (plan.isPresent()) {
      request(
          plan.get().time(),
          plan.get().rewrites().stream().flatMap(rewrite -> rewrite.inputs().stream()).toList());
    }
    return plan;
  }

  /**
   * For a command: finishes the pending plans, and merges the logs that a stopped copy-on-write job
   * left waiting.
   */
  public List<DataFile> finishPending(long memoryBytes) throws IOException {
    List<DataFile> written = new ArrayList<>();
    for (RewritePlan plan : pending()) {
      written.addAll(plan.run(owner, memoryBytes));
    }
    Optional<RewritePlan> merge = new BaseFileCommits(owner).planWaiting();
    if (merge.isPresent()) {
      written.addAll(merge.get().run(owner, memoryBytes));
    }
    return written;
  }

  /**
   * For a command: leaves no log, and no two small files in a partition of an append-only table.
   * Returns the new base files.
   */
  public List<DataFile> compactAll(long memoryBytes) throws IOException {
    List<DataFile> written = finishPending(memoryBytes);
    for (Optional<RewritePlan> plan = planAnything(); plan.isPresent(); plan = planAnything()) {
      written.addAll(plan.get().run(owner, memoryBytes));
    }
    if (owner.exclusively(Compactions::backlog).oldestLog().isPresent()) {
      throw owner.noTimeLeft();
    }
    return written;
  }

  private Optional<RewritePlan> planAnything() throws IOException {
    if (!owner.definition().isAppendOnly()) {
      return plan(EVERYTHING);
    }
    Optional<Long> target = TableSettings.read(owner.storage()).targetFileBytes();
    return new SmallFiles(owner, target.orElse(Job.Services.DEFAULT.targetFileBytes()))
        .plan(EVERYTHING);
  }

  private RewritePlan planOf(InstantTime time, List<FileSlice> slices) {
    return new RewritePlan(
        time,
        slices.stream().map(slice -> Rewrite.of(slice, HiddenLogs.NONE)).toList(),
        (state, completion, baseFiles) ->
            owner.publish(
                new Commit(
                        TimelineInstant.completed(time, Action.COMPACTION, completion),
                        "COMPACT",
                        baseFiles,
                        List.of())
                    .addTo(new Transaction(), List.of(), owner, state)));
  }

  private void request(InstantTime time, List<FileSlice> slices) throws IOException {
    TimelineInstant requested = TimelineInstant.requested(time, Action.COMPACTION);
    FileChange file =
        owner
            .staging()
            .stage(
                requested,
                MetadataFiles.compactionPlan(
                    slices.stream().map(Compactions::operationOf).toList()));
    List<String> groups = slices.stream().map(slice -> slice.group().toString()).toList();
    owner.publish(
        new Transaction()
            .edit(new Edit.PutInstant(requested, owner.clock().millis(), groups))
            .commitPoint(file));
  }

  private static MetadataFiles.CompactionOperation operationOf(FileSlice slice) {
    DataFile base = slice.base();
    return new MetadataFiles.CompactionOperation(
        slice.group().partition(),
        slice.group().fileId(),
        slice.files().get(0).instant(),
        base == null ? null : base.name().toString(),
        slice.baseBytes(),
        slice.logs().stream().map(log -> log.name().toString()).toList(),
        slice.logBytes());
  }
}
