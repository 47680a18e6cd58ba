package io.lake.table.internal.session;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.owner.Receipts;
import io.lake.table.internal.request.Request;
import io.lake.table.internal.request.Ticket;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets one statement at a time into a single instant of all of a job's writers. No method waits for
 * storage.
 *
 * <p>Each writer asks for its orders before it ends an interval, which is named by the barrier that
 * began it. The first to ask settles the answer for all. Only an interval whose checkpoint is
 * published gets orders: a writer may have missed any other barrier, and so be writing an earlier
 * instant.
 */
public final class StatementSlot {
  /** How long a writer at a barrier waits for the checkpoint before it to be published. */
  private static final long FIRST_WAIT_MILLIS = 2_000;

  /** The wait doubles each time, up to this, so that slow commits do not starve a statement. */
  private static final long LONGEST_WAIT_MILLIS = 60_000;

  /**
   * A larger statement is announced first, so that the writers apply it early in an interval and
   * not at its barrier.
   */
  private static final long SMALL_BYTES = 8 << 20;

  private enum Stage {
    OFFERED,
    ANNOUNCED,
    ORDERED
  }

  /** How long writers, which take no rows meanwhile, wait for each other's votes. */
  private static final long VOTE_MILLIS = 60_000;

  /**
   * What a statement asks of the writers beyond applying whole rows.
   *
   * @param completes whether they need stored rows, and so must note their own from an interval
   *     before
   * @param streamMerges whether the stream's rows build on the stored ones
   * @param streamOfEvents whether they are change events, of which some may
   */
  record Demands(boolean completes, boolean streamMerges, boolean streamOfEvents) {}

  private record Decision(int leader, CompletableFuture<Optional<StatementOrder>> order) {}

  private final TableDefinition table;
  private final NavigableMap<Long, Decision> decisions = new TreeMap<>();

  private @Nullable Ticket ticket;
  private Request.@Nullable Statement statement;
  private Stage stage = Stage.ORDERED;
  private Demands demands = new Demands(false, false, false);
  private CompletableFuture<Boolean> verdict = new CompletableFuture<>();
  private int votes;

  private long published = Long.MIN_VALUE;
  private long waitMillis = FIRST_WAIT_MILLIS;
  private boolean writerHasEnded;

  public StatementSlot(TableDefinition table) {
    this.table = table;
  }

  /** The statement that is in the slot. */
  synchronized @Nullable Ticket ticket() {
    return ticket;
  }

  synchronized void offer(Ticket sent, Request.Statement next, Demands asked) {
    demands = asked;
    verdict = new CompletableFuture<>();
    votes = 0;
    ticket = sent;
    statement = next;
    stage = Stage.OFFERED;
    waitMillis = FIRST_WAIT_MILLIS;
  }

  /** Holds the place of a statement that needs no orders. */
  synchronized void hold(Ticket sent) {
    ticket = sent;
  }

  /** For a statement that readers see. */
  synchronized void clear() {
    ticket = null;
    statement = null;
    stage = Stage.ORDERED;
  }

  /** Whether the writers will read the table's files for the statement. */
  synchronized boolean needsFiles() {
    return statement != null && watches(statement);
  }

  /** Whether a writer can have its orders for an interval at once, and for good. */
  public synchronized boolean isReady(long barrier) {
    return barrier == published;
  }

  /**
   * What a writer must do in the interval after a barrier.
   *
   * @param last whether the writer's input has ended, so that it will take no orders for a later
   *     interval
   */
  public synchronized CompletableFuture<Optional<StatementOrder>> orderFor(
      long barrier, int writer, boolean last) {
    writerHasEnded |= last;
    Decision decision = decisions.get(barrier);
    if (decision == null) {
      decision = new Decision(writer, new CompletableFuture<>());
      decisions.put(barrier, decision);
      if (stage == Stage.ORDERED || writerHasEnded || barrier == published) {
        decide(decision);
      } else {
        long wait = waitMillis;
        waitMillis = Math.min(2 * wait, LONGEST_WAIT_MILLIS);
        return decision.order().completeOnTimeout(Optional.empty(), wait, TimeUnit.MILLISECONDS);
      }
    }
    return decision.order();
  }

  /**
   * Takes a writer's word on whether it can apply a statement, and answers whether all of them can.
   */
  public synchronized CompletableFuture<Boolean> vote(
      StatementOrder order, int writers, boolean agrees) {
    // A writer that is slow may find the statement refused and gone.
    if (ticket == null || stage != Stage.ORDERED || !Receipts.names(order.receipt(), ticket.id())) {
      return CompletableFuture.completedFuture(false);
    }
    if (!agrees || ++votes == writers) {
      verdict.complete(agrees);
    }
    return verdict.completeOnTimeout(false, VOTE_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Whether no writer will apply the statement. */
  synchronized boolean isVotedDown() {
    return statement != null && !verdict.getNow(true);
  }

  /** Says that the table has the rows of all intervals before a barrier. */
  public synchronized void published(long barrier) {
    published = barrier;
    decisions.headMap(barrier).clear();
    Decision decision = decisions.get(barrier);
    if (decision != null) {
      decide(decision);
    }
  }

  private void decide(Decision decision) {
    if (statement == null || stage == Stage.ORDERED || writerHasEnded) {
      decision.order().complete(Optional.empty());
      return;
    }
    String id = requireNonNull(ticket).id();
    // An erasure must be the last thing in its instant, and only what is announced can come early.
    boolean applies =
        stage == Stage.ANNOUNCED
            || statement.intent().changesErasures()
            || (!watches(statement) && !demands.completes() && statement.bytes() <= SMALL_BYTES);
    StatementOrder order =
        new StatementOrder(
            applies,
            statement.intent(),
            statement.reads() && !table.isAppendOnly() ? statement.seen() : null,
            statement.files(),
            statement.partitions(),
            statement.schema(),
            demands.completes(),
            (demands.streamMerges() || demands.streamOfEvents()) && watches(statement),
            demands.streamMerges(),
            decision.leader(),
            Receipts.of(
                List.of(id, statement.fingerprint(id)),
                effectOf(statement),
                statement.positions()));
    if (decision.order().complete(Optional.of(order))) {
      stage = applies ? Stage.ORDERED : Stage.ANNOUNCED;
    }
  }

  private boolean watches(Request.Statement waiting) {
    return !table.isAppendOnly() && (waiting.reads() || waiting.intent().overwrite() != null);
  }

  private Receipts.Effect effectOf(Request.Statement waiting) {
    Intent.Overwrite overwrite = waiting.intent().overwrite();
    if (overwrite != null && overwrite.coversTable(table)) {
      return Receipts.Effect.TRUNCATES;
    }
    return waiting.reads() || overwrite != null || waiting.intent().kind() == Intent.Kind.ERASE
        ? Receipts.Effect.ORDERS
        : Receipts.Effect.NONE;
  }
}
