package io.lake.table.spi.status;

import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Keeper;
import io.lake.table.internal.owner.Lease;
import io.lake.table.internal.request.Inbox;
import io.lake.table.internal.retention.Pins;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.view.SyncReport;
import io.lake.table.internal.write.BadRowFiles;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.status.TableStatus.Hold;
import io.lake.table.spi.status.TableStatus.Problem;
import io.lake.table.spi.status.TableStatus.Sync;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.FileView;
import io.lake.table.spi.sync.options.SyncMemory;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers one table's facts, and judges them. */
final class Checkup {
  private static final Duration LONGEST_SYNC_LAG = Duration.ofMinutes(5);
  private static final Duration LONGEST_SOURCE_LAG = Duration.ofMinutes(15);
  private static final Duration LONGEST_BACKLOG = Duration.ofDays(1);
  private static final Duration LONGEST_SAVEPOINT = Duration.ofDays(7);
  private static final int MOST_ACTIVE_INSTANTS = 1000;
  private static final int MOST_FRUITLESS_STARTS = 3;

  /** A job that has not started again for this long has recovered, or has stopped. */
  private static final Duration LONGEST_RESTART = Duration.ofMinutes(2);

  /** Rows that were set aside are counted in at most so many files. */
  private static final int MOST_BAD_ROW_FILES = 100;

  private final TableLocation location;
  private final Storage storage;
  private final Clock clock;
  private final long now;
  private final Map<String, @Nullable Object> facts = new HashMap<>();
  private final List<Problem> problems = new ArrayList<>();

  Checkup(TableLocation location, Clock clock) throws IOException {
    this.location = location;
    this.storage = location.open();
    this.clock = clock;
    this.now = clock.millis();
  }

  TableStatus run() throws IOException {
    boolean lakes = TableProperties.require(storage).tableId() != null;
    Journal journal = lakes ? Journal.read(storage).orElse(null) : null;
    if (journal == null) {
      if (lakes && !Timeline.load(storage, TableProperties.TIMELINE).commits().isEmpty()) {
        problem(
            "timeline",
            "Its journal is gone, so no job can write it.",
            "Put .hoodie/.lake/journal back, or run `lake adopt`.");
      }
      return ofAnotherWriter();
    }
    if (journal.foreignCommits()) {
      problem(
          "timeline",
          "Another kind of writer has changed the timeline.",
          "Stop it, and run `lake verify`.");
    }
    TableState state = journal.state();
    Map<String, String> positions = state.positions().all();
    List<Edit.PutInstant> commits =
        state.instants().stream()
            .filter(put -> put.instant().isCompleted() && put.instant().action().writesFiles())
            .toList();
    boolean running = checkWriter(state, positions);
    commits.stream()
        .max(Comparator.comparingLong(Edit.PutInstant::publishedAt))
        .ifPresent(last -> noteLastCommit(last.instant().time(), last.publishedAt()));
    checkSource(state, positions, commits, running);
    checkBadRows();
    Space space = new Space(storage, state.slices());
    space.note(facts, state.files(), state.waitingLogs().bytes());
    checkBacklog(state, space, running);
    List<Sync> syncs = checkSyncs(commits, running, state.owner().orElseThrow().at());
    List<Hold> holds = checkHolds(state, space);
    return TableStatus.with(facts, problems, syncs, holds, space.partitions());
  }

  /** Such a table has no journal, so only its present files are known. */
  private TableStatus ofAnotherWriter() throws IOException {
    TableSnapshot snapshot = TableSnapshot.latest(storage);
    Space space = new Space(storage, snapshot.slices());
    space.note(
        facts, snapshot.allSlices().stream().flatMap(slice -> slice.files().stream()).toList(), 0);
    facts.put("writer_state", "unknown");
    snapshot.timeline().commits().stream()
        .max(Comparator.comparing(TimelineInstant::completedAt))
        .ifPresent(last -> noteLastCommit(last.time(), last.completedAt().epochMilli()));
    return TableStatus.with(facts, problems, List.of(), List.of(), space.partitions());
  }

  private void noteLastCommit(InstantTime time, long publishedAt) {
    facts.put("last_commit", time.text());
    facts.put("last_commit_age_seconds", secondsSince(publishedAt));
  }

  /** Returns whether a job keeps the table current. */
  private boolean checkWriter(TableState state, Map<String, String> positions) throws IOException {
    Edit.TakeOver owner = state.owner().orElseThrow();
    long fruitless =
        state.takeOversOf(owner.holder()).stream()
            .filter(start -> start.epoch() > state.lastWritingEpoch())
            .count();
    if (fruitless > MOST_FRUITLESS_STARTS && now - owner.at() < LONGEST_RESTART.toMillis()) {
      problem(
          "writer",
          "Its writer, "
              + owner.holder().name()
              + ", has started "
              + fruitless
              + " times without committing a row.",
          "See its log for why it fails.");
      return writer(owner.holder().name(), "failing");
    }
    if (Lease.isHeld(storage, owner, clock)) {
      return writer(owner.holder().name(), "running");
    }
    OptionalLong lastSign = Lease.lastSign(storage, owner);
    if (positions.containsKey(TableStatus.SOURCE_STATE)) {
      Keeper keeper =
          Keeper.read(
                  new TableLocation(
                          location.path().replaceFirst("/[^/]*/[^/]*$", "/"), location.settings())
                      .open())
              .orElse(null);
      if (keeper != null && lastSign.isEmpty() && now <= keeper.lapsesAt()) {
        return writer(keeper.name(), "running");
      }
      if (keeper != null) {
        problem(
            "writer",
            "Its writer, "
                + keeper.name()
                + ", is dead or stalled: it last committed "
                + ago(keeper.renewedAt())
                + ".",
            "Start it again. If it is retired, run it with --remove.");
        return writer(keeper.name(), "dead");
      }
    }
    if (lastSign.isPresent() && !state.hasEnded(owner.holder())) {
      problem(
          "writer",
          "Its writer, "
              + owner.holder().name()
              + ", is dead: it last gave a sign of life "
              + ago(lastSign.getAsLong())
              + ".",
          "Start it again. Nothing that it committed is lost.");
      return writer(owner.holder().name(), "dead");
    }
    Edit.TakeOver stream =
        positions.containsKey(TableStatus.SOURCE_STATE)
            ? null
            : Inbox.streamingJob(storage, state).orElse(null);
    if (stream != null) {
      problem(
          "writer",
          "Its streaming job, " + stream.holder().name() + ", has failed or been stopped.",
          "Start it again. If it is retired, delete the table's .hoodie/.lake/requests/open.");
      return writer(stream.holder().name(), "stopped");
    }
    boolean failed =
        owner.holder().recovery() != Job.Recovery.CHECKPOINT
            && !state.hasEnded(owner.holder())
            && !positions.containsKey(TableStatus.SOURCE_STATE);
    return writer(owner.holder().name(), failed ? "failed" : "finished");
  }

  private boolean writer(String name, String state) {
    facts.put("writer", name);
    facts.put("writer_state", state);
    return state.equals("running");
  }

  private void checkSource(
      TableState state,
      Map<String, String> positions,
      List<Edit.PutInstant> commits,
      boolean running) {
    String reason = positions.getOrDefault(TableStatus.SOURCE_REASON, "");
    switch (positions.getOrDefault(TableStatus.SOURCE_STATE, "")) {
      case "stopped" ->
          problem(
              "source",
              "Its replication has stopped. " + reason,
              "Restart `lake replicate` with --resnapshot for this table.");
      case "blocked" ->
          problem(
              "source",
              "It is not replicated, as " + reason + ".",
              "The job then copies it again by itself.");
      default -> {}
    }
    String newest = positions.get(TableStatus.SOURCE_TIME);
    InstantTime moved = state.positions().lastMoveOf(TableStatus.SOURCE_TIME).orElse(null);
    if (newest == null || moved == null) {
      return;
    }
    long committedAt =
        commits.stream()
            .filter(put -> put.instant().time().equals(moved))
            .mapToLong(Edit.PutInstant::publishedAt)
            .findFirst()
            .orElse(moved.epochMilli());
    long lag = Math.max(0, committedAt - Long.parseLong(newest)) / 1000;
    facts.put("source_lag_seconds", lag);
    // A job that is behind has rows for every commit. One that has none has caught up.
    if (running
        && lag > LONGEST_SOURCE_LAG.toSeconds()
        && secondsSince(committedAt) < LONGEST_SYNC_LAG.toSeconds()) {
      problem(
          "source",
          "The job is " + Text.duration(lag) + " behind its source.",
          "If that does not shrink, give the job more cores.");
    }
  }

  private void checkBadRows() throws IOException {
    List<String> files = BadRowFiles.list(storage);
    long rows = Math.max(0, files.size() - MOST_BAD_ROW_FILES);
    for (String file : files.subList(0, Math.min(files.size(), MOST_BAD_ROW_FILES))) {
      rows += BadRowFiles.linesOf(storage, file).size();
    }
    facts.put("set_aside_rows", rows);
    if (rows > 0) {
      problem(
          "bad-rows",
          (files.size() > MOST_BAD_ROW_FILES ? "At least " : "")
              + Text.count(rows, "row")
              + (rows == 1 ? " is" : " are")
              + " set aside, and not in the table.",
          "See why with `lake bad-rows`, and then load or drop them.");
    }
  }

  private void checkBacklog(TableState state, Space space, boolean running) {
    Compactions.Backlog backlog = Compactions.backlog(state);
    long since = backlog.oldestLog().orElse(now);
    facts.put("backlog_bytes", backlog.logBytes());
    facts.put("backlog_age_seconds", secondsSince(since));
    if (state.waitingSince().isPresent() && !running) {
      problem(
          "backlog",
          "Committed rows wait to be merged, and readers do not see them.",
          "Start the job again, or run `lake compact`.");
    } else if (now - since > LONGEST_BACKLOG.toMillis() && backlog.logBytes() > space.liveBytes()) {
      problem(
          "backlog",
          Text.size(backlog.logBytes())
              + " of logs slow every read, the oldest from "
              + ago(since)
              + ".",
          "Run `lake compact`.");
    }
  }

  private List<Sync> checkSyncs(List<Edit.PutInstant> commits, boolean running, long ownedSince)
      throws IOException {
    List<Sync> syncs = new ArrayList<>();
    for (String name : SyncMemory.read(storage).kindsInUse()) {
      SyncReport report = SyncReport.read(storage, name).orElse(null);
      OptionalLong lacking =
          commits.stream()
              .filter(
                  put -> report != null && put.instant().completedAt().isAfter(report.through()))
              .mapToLong(Edit.PutInstant::publishedAt)
              .min();
      // A job syncs when it starts, so with no report its first attempt hangs.
      long lag = secondsSince(lacking.orElse(report == null && running ? ownedSince : now));
      String failure = report == null ? "" : report.failure();
      syncs.add(new Sync(name, report == null ? null : lag, failure));
      String wayOut = "run `lake sync " + name + "`.";
      if (lacking.isPresent() && !failure.isEmpty()) {
        problem(
            "sync",
            "The " + name + " sync is stuck, " + Text.duration(lag) + " behind: " + failure,
            running
                ? "Put that right, and the job goes on by itself."
                : "Put that right, and " + wayOut);
      } else if (lag > LONGEST_SYNC_LAG.toSeconds()) {
        problem(
            "sync",
            "The " + name + " sync is " + Text.duration(lag) + " behind.",
            "See the job's log, or " + wayOut);
      } else if (report != null
          && failure.isEmpty()
          && name.equals("iceberg")
          && storage.list(FileView.ICEBERG).isEmpty()) {
        problem("sync", "The Iceberg view is gone.", "To make it again, " + wayOut);
      }
    }
    facts.put(
        "sync_lag_seconds",
        syncs.stream()
            .map(Sync::lagSeconds)
            .filter(Objects::nonNull)
            .max(Comparator.naturalOrder())
            .orElse(null));
    return syncs;
  }

  private List<Hold> checkHolds(TableState state, Space space) throws IOException {
    Duration retention =
        TableSettings.read(storage).retention().orElse(Job.Services.DEFAULT.retention());
    List<Hold> holds = new ArrayList<>();
    Set<DataFile> held = new HashSet<>();
    for (Edit.PutInstant put : state.instants()) {
      InstantTime time = put.instant().time();
      if (put.instant().action() == Action.SAVEPOINT) {
        Set<DataFile> files =
            space.outdated(
                state.slicesAsOf(time).stream().flatMap(slice -> slice.files().stream()));
        held.addAll(files);
        Hold hold =
            new Hold(
                "savepoint",
                time.text(),
                time.text(),
                secondsSince(put.publishedAt()),
                Space.bytesOf(files));
        holds.add(hold);
        checkSavepoint(hold, state, space, retention);
      }
    }
    Map<String, InstantTime> consumers = Pins.places(storage, now);
    for (Map.Entry<String, InstantTime> consumer : consumers.entrySet()) {
      InstantTime place = consumer.getValue();
      Set<DataFile> files =
          space.outdated(
              Stream.concat(
                  state.slicesAsOf(place).stream().flatMap(slice -> slice.files().stream()),
                  state.files().stream().filter(file -> file.instant().isAfter(place))));
      held.addAll(files);
      long behind =
          secondsSince(
              state.instants().stream()
                  .filter(
                      put ->
                          put.instant().action().writesFiles()
                              && put.instant().time().isAfter(place))
                  .mapToLong(Edit.PutInstant::publishedAt)
                  .min()
                  .orElse(now));
      holds.add(
          new Hold("consumer", consumer.getKey(), place.text(), behind, Space.bytesOf(files)));
      if (!files.isEmpty()
          && behind > Math.max(retention.toSeconds(), LONGEST_SYNC_LAG.toSeconds())) {
        problem(
            "consumer",
            "The consumer "
                + Text.quote(consumer.getKey())
                + " is "
                + Text.duration(behind)
                + " behind, and holds back "
                + Text.size(Space.bytesOf(files))
                + ".",
            "Start it again before its hold lapses, or delete the table's .hoodie/.lake/pins/"
                + consumer.getKey()
                + ".");
      }
    }
    facts.put("savepoints", (long) (holds.size() - consumers.size()));
    facts.put("consumers", (long) consumers.size());
    facts.put("held_bytes", Space.bytesOf(held));
    return holds;
  }

  /** A savepoint is wanted, and so is a problem only once it is costly or old. */
  private void checkSavepoint(Hold savepoint, TableState state, Space space, Duration retention) {
    boolean outlived =
        savepoint.ageSeconds() >= retention.toSeconds()
            || new InstantTime(savepoint.instant())
                .isBefore(state.mark(Edit.Mark.EARLIEST_RETAINED));
    boolean costly =
        outlived && savepoint.bytes() > 0 && savepoint.bytes() >= space.liveBytes() / 4;
    if (costly
        || savepoint.ageSeconds() > LONGEST_SAVEPOINT.toSeconds()
        || state.instants().size() > MOST_ACTIVE_INSTANTS) {
      problem(
          "savepoint",
          "The savepoint "
              + savepoint.instant()
              + " is "
              + Text.duration(savepoint.ageSeconds())
              + " old. It holds back "
              + Text.size(savepoint.bytes())
              + ", and the archiving of "
              + Text.count(state.instants().size(), "instant")
              + ".",
          "If it is forgotten, run `lake savepoint delete --instant " + savepoint.instant() + "`.");
    }
  }

  private void problem(String kind, String description, String wayOut) {
    problems.add(new Problem(kind, description, wayOut));
  }

  private long secondsSince(long epochMilli) {
    return Math.max(0, now - epochMilli) / 1000;
  }

  private String ago(long epochMilli) {
    return Text.duration(secondsSince(epochMilli)) + " ago";
  }
}
