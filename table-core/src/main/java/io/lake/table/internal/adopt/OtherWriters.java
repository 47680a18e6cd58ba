package io.lake.table.internal.adopt;

import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Detects that a writer other than Lake may still be running. */
final class OtherWriters {
  /** Hudi beats once a minute by default. */
  private static final Duration SILENCE = Duration.ofMinutes(2);

  private OtherWriters() {}

  /**
   * The instants that such a writer has begun. A table service that is only planned is not among
   * them: nobody works on it, and it holds no row.
   */
  static List<TimelineInstant> unfinished(Storage storage, Timeline timeline) throws IOException {
    Optional<Journal> journal = Journal.read(storage);
    return timeline.instants().stream()
        .filter(instant -> !instant.isCompleted() && instant.action().writesFiles())
        .filter(
            instant ->
                instant.state() != TimelineInstant.State.REQUESTED || bringsRows(instant.action()))
        .filter(instant -> journal.filter(own -> isLakes(instant, own)).isEmpty())
        .toList();
  }

  /** Refuses while the heartbeat of one of them is fresh. Not every writer has one. */
  static void refuseHeartbeat(Storage storage, List<TimelineInstant> unfinished, Clock clock)
      throws IOException {
    for (Storage.Child beat : storage.list(".hoodie/.heartbeat")) {
      if (beat.modified() > clock.millis() - SILENCE.toMillis()
          && unfinished.stream().anyMatch(instant -> instant.time().text().equals(beat.name()))) {
        throw AdoptionSurvey.refusal(
            storage,
            "a Hudi writer is at work on the instant "
                + beat.name()
                + ". Stop it, and try again once its heartbeat has been silent for "
                + SILENCE.toMinutes()
                + " minutes.");
      }
    }
  }

  private static boolean bringsRows(Action action) {
    return action.completesAs() == action;
  }

  private static boolean isLakes(TimelineInstant instant, Journal journal) {
    return journal.inTransit().contains(Staging.pathOf(instant))
        || journal.state().timeline().instants().contains(instant);
  }
}
