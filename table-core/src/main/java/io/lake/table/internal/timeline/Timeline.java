package io.lake.table.internal.timeline;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The active timeline: each action in its latest state, oldest first. */
public record Timeline(List<TimelineInstant> instants) {

  public Timeline {
    instants =
        instants.stream()
            .sorted(
                Comparator.comparing(TimelineInstant::time).thenComparing(TimelineInstant::action))
            .toList();
  }

  /** Lists a timeline directory. */
  public static Timeline load(Storage storage, String directory) throws IOException {
    // A savepoint shares its time with the commit that it saves.
    record Identity(InstantTime time, Action completesAs) {}
    Function<TimelineInstant, Identity> identity =
        file -> new Identity(file.time(), file.action().completesAs());
    Map<Identity, TimelineInstant> furthest =
        storage.list(directory).stream()
            .flatMap(child -> TimelineInstant.parse(child.name()).stream())
            .collect(Collectors.toMap(identity, file -> file, Timeline::combine));
    return new Timeline(List.copyOf(furthest.values()));
  }

  /** The completed actions that wrote data files. */
  public List<TimelineInstant> commits() {
    return instants.stream().filter(i -> i.isCompleted() && i.action().writesFiles()).toList();
  }

  private static TimelineInstant combine(TimelineInstant a, TimelineInstant b) {
    boolean aIsLater = a.state().compareTo(b.state()) > 0;
    TimelineInstant earlier = aIsLater ? b : a;
    TimelineInstant later = aIsLater ? a : b;
    return new TimelineInstant(later.time(), earlier.action(), later.state(), later.completion());
  }
}
