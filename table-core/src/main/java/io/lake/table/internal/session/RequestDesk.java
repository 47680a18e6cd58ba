package io.lake.table.internal.session;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.request.Answer;
import io.lake.table.internal.request.Inbox;
import io.lake.table.internal.request.Request;
import io.lake.table.internal.request.Ticket;
import io.lake.table.internal.retention.Cleaner;
import io.lake.table.internal.retention.FileSwap;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.retention.Retention;
import io.lake.table.internal.retention.Savepoints;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Carries out what commands and statements ask of a running job. It runs in the rounds of table
 * services, and takes each request one step further in each.
 */
public final class RequestDesk {
  /**
   * A listing costs money on an object store, so an idle job makes one no more often than it renews
   * its lease.
   */
  private static final Duration REMOTE_POLL = Duration.ofSeconds(4);

  /** A statement may itself be why the job fails, as when its keys do not fit in memory. */
  private static final int MOST_ATTEMPTS = 5;

  /** Which requests a round takes. */
  public enum Service {
    /** Until the first checkpoint, when table services start. */
    PINGS,
    ALL,
    /** The input has ended, so a sender had better wait for the table. */
    NONE
  }

  /** A request that this session has claimed, and the files that it has deleted for it. */
  private record Claimed(long at, List<String> deleted) {}

  private final TableOwner owner;
  private final Intent job;
  private final RewriteScheduler rewrites;
  private final StatementSlot slot;
  private final CommitTurn turn;
  private final Inbox inbox;
  private final Map<Ticket, Claimed> claimed = new HashMap<>();

  private long pollAt;

  /** The slot's statement, if it is one of these. */
  private @Nullable RemovalStatement removal;

  /** A time by which the slot's statement was committed, once it is. */
  private @Nullable InstantTime committedBy;

  public RequestDesk(
      TableOwner owner, Intent job, RewriteScheduler rewrites, StatementSlot slot, CommitTurn turn)
      throws IOException {
    this.owner = owner;
    this.turn = turn;
    this.job = job;
    this.rewrites = rewrites;
    this.slot = slot;
    this.inbox = new Inbox(owner);
  }

  /** Whether the writers may be about to read logs that cleaning would delete. */
  boolean holdsFiles() {
    return slot.ticket() != null;
  }

  /**
   * Whether a statement needs the table's rows to stay in the files where they are, so that no
   * merge may move them.
   */
  boolean pausesMerges() {
    return removal != null || (slot.needsFiles() && committedBy == null);
  }

  /** Answers what is done, and takes the next step of the rest. */
  public void serve(Service service) throws IOException {
    answerStatement();
    long now = owner.clock().millis();
    if (now < pollAt || service == Service.NONE) {
      return;
    }
    List<Ticket> waiting = inbox.waiting(slot.ticket());
    pollAt =
        waiting.isEmpty() && !owner.storage().isCheapToPoll() ? now + REMOTE_POLL.toMillis() : now;
    claimed.keySet().retainAll(waiting);
    rewrites.dropDemand();
    for (Ticket ticket : waiting) {
      if (!ticket.equals(slot.ticket())) {
        Optional<Answer> answer = stepOrRefuse(ticket, service);
        if (answer.isPresent()) {
          inbox.answer(ticket, answer.get());
        }
      }
    }
  }

  private void answerStatement() throws IOException {
    Ticket ticket = slot.ticket();
    if (ticket == null) {
      return;
    }
    Answer answer = Answer.DONE;
    if (!owner.exclusively(state -> isVisible(ticket, state))) {
      try {
        if (removal != null) {
          removal.advance();
        }
        if (slot.isVotedDown()) {
          throw owner.refusal(
              " is being written by "
                  + owner.holder().name()
                  + ", which has changed some of the statement's rows since it began, or was too busy to tell."
                  + " That job merges its rows into the stored ones, so the statement would undo its work. The statement has changed nothing. Run it again, or stop the job first.");
        }
        return;
      } catch (LakeException refusal) {
        answer = answerTo(refusal);
        // It is over, even if the answer cannot be written.
        clearSlot();
      }
    }
    inbox.answer(ticket, answer);
    clearSlot();
  }

  private void clearSlot() {
    slot.clear();
    removal = null;
    committedBy = null;
  }

  private Answer answerTo(LakeException refusal) throws IOException {
    owner.checkUsable();
    return Answer.refused(String.valueOf(refusal.getMessage()));
  }

  /** The rows of a copy-on-write table show only once they are merged. */
  private boolean isVisible(Ticket ticket, TableState state) {
    if (committedBy == null && state.hasEnded(ticket.id())) {
      committedBy = state.mark(Edit.Mark.DATA_VERSION);
    }
    InstantTime time = committedBy;
    return time != null
        && state.waitingLogs().logs().stream().allMatch(log -> log.file().instant().isAfter(time));
  }

  private Optional<Answer> stepOrRefuse(Ticket ticket, Service service) throws IOException {
    try {
      Request request = inbox.read(ticket).orElse(null);
      if (request instanceof Request.Ping) {
        return Optional.of(Answer.DONE);
      }
      boolean mustWait =
          holdsFiles()
              && !(request instanceof Request.Compact || request instanceof Request.Savepoint);
      return request == null || service != Service.ALL || mustWait || !claim(ticket)
          ? Optional.empty()
          : step(ticket, request);
    } catch (LakeException refusal) {
      return Optional.of(answerTo(refusal));
    }
  }

  private boolean claim(Ticket ticket) throws IOException {
    if (!claimed.containsKey(ticket) && inbox.claim(ticket)) {
      claimed.put(ticket, new Claimed(owner.clock().millis(), new ArrayList<>()));
    }
    return claimed.containsKey(ticket);
  }

  private Optional<Answer> step(Ticket ticket, Request request) throws IOException {
    Claimed work = requireNonNull(claimed.get(ticket));
    if (request instanceof Request.Statement statement) {
      accept(ticket, statement);
      return Optional.empty();
    } else if (request instanceof Request.Savepoint savepoint) {
      return save(savepoint);
    } else if (request instanceof Request.Alter alter) {
      return alter(alter.schema());
    } else if (request instanceof Request.Swap swap) {
      return swap(swap.swap());
    } else if (request instanceof Request.DropBadRows drop) {
      drop.run(owner);
      return Optional.of(Answer.DONE);
    } else if (request instanceof Request.Clean clean) {
      return clean(clean.retention(), work.deleted());
    }
    return compact(work.at());
  }

  private void accept(Ticket ticket, Request.Statement statement) throws IOException {
    if (owner.exclusively(state -> state.hasEnded(ticket.id()))) {
      if (!owner.exclusively(state -> state.hasEnded(statement.fingerprint(ticket.id())))) {
        throw owner.refusal(
            ": an earlier attempt of this statement has been committed, with another number of rows, as after a stop with --drain. This attempt has changed nothing. Write any missing rows with a new statement.");
      }
      slot.hold(ticket);
      return;
    }
    owner.runExclusively(new StatementCheck(owner, job, statement)::run);
    if (!inbox.hasAll(ticket, statement)) {
      throw owner.refusal(
          ": the statement's staged rows are gone, so it has changed nothing. Run it again, with no state.");
    }
    if (inbox.begin(ticket) > MOST_ATTEMPTS) {
      throw owner.refusal(
          ": its job has restarted "
              + MOST_ATTEMPTS
              + " times while it held the statement, which has changed nothing. Look for the cause in the job's log.");
    }
    if (statement.intent().replacesFilesOf(owner.definition())) {
      slot.hold(ticket);
      removal = new RemovalStatement(owner, rewrites.queue(), turn, ticket.id(), statement);
      answerStatement();
    } else {
      slot.offer(ticket, statement, demandsOf(statement));
    }
  }

  private StatementSlot.Demands demandsOf(Request.Statement statement) {
    TableDefinition table = owner.definition();
    boolean hasRules = ColumnRule.mergesRows(table.schema());
    boolean mayLackColumns =
        job.has(Intent.Trait.ADDS_COLUMNS)
            || rewrites.schema().changes() > 0
            || !statement.schema().equals(table.schema().toString());
    return new StatementSlot.Demands(
        !table.isAppendOnly()
            && (hasRules || mayLackColumns || statement.intent().has(Intent.Trait.PARTIAL_ROWS)),
        hasRules || job.has(Intent.Trait.PARTIAL_ROWS),
        job.has(Intent.Trait.CHANGE_EVENTS));
  }

  private Optional<Answer> alter(Schema schema) throws IOException {
    if (rewrites.schema().want(schema)) {
      return Optional.of(Answer.DONE);
    }
    if (rewrites.schema().isRewriting()) {
      rewrites.queue().refuseIfHopeless();
    }
    return Optional.empty();
  }

  private Optional<Answer> swap(FileSwap swap) throws IOException {
    if (rewrites
        .queue()
        .readsAnyOf(swap.files().stream().map(FileSwap.Copy::old).collect(Collectors.toSet()))) {
      rewrites.queue().refuseIfHopeless();
      return Optional.empty();
    }
    swap.publish(owner);
    return Optional.of(Answer.DONE);
  }

  private Optional<Answer> save(Request.Savepoint request) throws IOException {
    if (!owner.times().hasServiceTimes(1)) {
      return Optional.empty();
    }
    if (request.keep()) {
      new Savepoints(owner).create(request.commit(), "");
    } else if (owner.exclusively(state -> state.savepoints().contains(request.commit()))) {
      new Savepoints(owner).delete(request.commit());
    }
    return Optional.of(Answer.DONE);
  }

  private Optional<Answer> clean(Retention retention, List<String> deleted) throws IOException {
    Cleaner cleaner = new Cleaner(owner, owner.exclusively(retention::oldestCommit));
    while (owner.times().hasServiceTimes(2)) {
      if (!deleted.addAll(cleaner.clean(retention.age()))) {
        deleted.addAll(Inventory.removeStrays(owner));
        return Optional.of(Answer.done(deleted));
      }
    }
    return Optional.empty();
  }

  private Optional<Answer> compact(long since) throws IOException {
    rewrites.queue().refuseIfHopeless();
    return rewrites.demand(since)
        ? Optional.of(Answer.done(owner.exclusively(state -> rewrittenSince(since, state))))
        : Optional.empty();
  }

  private List<String> rewrittenSince(long since, TableState state) {
    Set<InstantTime> merges =
        state.timeline().commits().stream()
            .filter(commit -> commit.action() == Action.REPLACE_COMMIT)
            .map(TimelineInstant::time)
            .collect(Collectors.toSet());
    boolean keyed = !owner.definition().isAppendOnly();
    return state.groups().values().stream()
        .flatMap(List::stream)
        .filter(tracked -> tracked.publishedAt() >= since)
        .map(TrackedFile::file)
        .filter(file -> !file.isLog() && (keyed || merges.contains(file.instant())))
        .map(DataFile::path)
        .toList();
  }
}
