package io.lake.table.internal.retention;

import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How much history stays readable.
 *
 * @param age how long replaced files stay
 * @param commits how many of the newest commits stay, however old they are
 */
public record Retention(Duration age, int commits) {
  /** The same, but for what the table's settings say. */
  public Retention following(TableSettings settings) {
    return new Retention(
        settings.retention().orElse(age), settings.retainedCommits().orElse(commits));
  }

  /** The oldest of the commits that stay. They stay on the active timeline, to be counted. */
  public Optional<InstantTime> oldestCommit(TableState state) {
    if (commits == 0) {
      return Optional.empty();
    }
    List<TimelineInstant> all = state.timeline().commits();
    return Optional.of(all.get(Math.max(0, all.size() - commits)).time());
  }
}
