package io.lake.table.internal.timeline;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An action on the timeline, in one of its states.
 *
 * @param time the requested time, which identifies the action
 * @param action the action as requested, so {@code COMPACTION} also once it has completed
 * @param completion when it completed; in table version 6, the same as {@code time}
 */
public record TimelineInstant(
    InstantTime time, Action action, State state, @Nullable InstantTime completion)
    implements Serializable {
  private static final Pattern NAME =
      Pattern.compile(
          "(\\d{17}|\\d{14})(?:_(\\d{17}|\\d{14}))?\\.([a-z]+)(?:\\.(requested|inflight))?");

  /** How far an action has come. */
  public enum State {
    REQUESTED,
    INFLIGHT,
    COMPLETED
  }

  public TimelineInstant {
    if ((state == State.COMPLETED) != (completion != null)) {
      throw new IllegalArgumentException("Only a completed instant has a completion time: " + time);
    }
  }

  public static TimelineInstant requested(InstantTime time, Action action) {
    return new TimelineInstant(time, action, State.REQUESTED, null);
  }

  public static TimelineInstant inflight(InstantTime time, Action action) {
    return new TimelineInstant(time, action, State.INFLIGHT, null);
  }

  public static TimelineInstant completed(InstantTime time, Action action, InstantTime completion) {
    return new TimelineInstant(time, action, State.COMPLETED, completion);
  }

  /** Reads the name of a timeline file; empty if the file is something else. */
  public static Optional<TimelineInstant> parse(String fileName) {
    Matcher name = NAME.matcher(fileName);
    if (!name.matches()) {
      return Optional.empty();
    }
    InstantTime time = new InstantTime(name.group(1));
    if (name.group(3).equals("inflight") && name.group(4) == null) {
      return Optional.of(inflight(time, Action.COMMIT));
    }
    Optional<Action> action = Action.ofWord(name.group(3));
    if (name.group(4) != null) {
      State state = name.group(4).equals("requested") ? State.REQUESTED : State.INFLIGHT;
      return action.map(known -> new TimelineInstant(time, known, state, null));
    }
    String completion = name.group(2) == null ? name.group(1) : name.group(2);
    return action.map(known -> completed(time, known, new InstantTime(completion)));
  }

  public boolean isCompleted() {
    return state == State.COMPLETED;
  }

  /** The completion time of an instant that is known to have completed. */
  public InstantTime completedAt() {
    return requireNonNull(completion);
  }

  /** This state's file in a timeline of table version 8 or later. */
  public String fileName() {
    return switch (state) {
      case REQUESTED -> time + "." + action.word() + ".requested";
      case INFLIGHT -> time + (action == Action.COMMIT ? "" : "." + action.word()) + ".inflight";
      case COMPLETED -> time + "_" + completion + "." + action.completesAs().word();
    };
  }
}
