package io.lake.table.internal.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.LakeTable;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.session.CommitState;
import io.lake.table.spi.commit.CommitLedger;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.Sessions;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.ChangeEncoder;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.TestJob;
import io.lake.table.testing.WatchedStorage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A statement for an append-only table, where a repeat would show, under a job that dies or stops.
 */
class RequestFaultTest {
  private static final Schema ROW = EncodedRow.schema("id long");
  private static final TableDefinition TABLE =
      TableDefinition.of("t", ROW, List.of(), List.of(), null);

  @TempDir Path directory;

  private final ManualClock clock = new ManualClock();
  private final ExecutorService senders = Threads.lane("test-senders", 1);

  private Storage storage;
  private byte[] checkpoint;
  private long barriers;

  @AfterEach
  void stopSenders() {
    senders.shutdownNow();
  }

  @Test
  void aStatementHappensOnceWhicheverWriteOfTheJobIsItsLast() throws Exception {
    boolean died = true;
    int fatal = 0;
    while (died) {
      storage = TableLocation.of(directory + "/" + ++fatal).open();
      checkpoint = null;
      WatchedStorage doomed = new WatchedStorage(storage);
      AtomicInteger left = new AtomicInteger(fatal);
      Future<Long> statement;
      try (IdleJob job = new IdleJob(doomed)) {
        job.takeCheckpoint();
        statement = send();
        doomed.watch(
            call -> {
              if (call.changesFiles()
                  && !call.path().contains("/lease/")
                  && left.decrementAndGet() <= 0) {
                throw new IOException("Killed.");
              }
            });
        try {
          job.round();
          job.round();
        } catch (IOException e) {
          assertThat(e).hasStackTraceContaining("Killed.");
        }
        died = left.get() <= 0;
      }
      try (IdleJob job = new IdleJob(storage)) {
        for (int round = 0; round < 4; round++) {
          job.round();
        }
        assertThat(statement.get(30, TimeUnit.SECONDS)).isEqualTo(2);
      }
      assertThat(ids()).as("killed at write %d", fatal).containsExactlyInAnyOrder(1L, 2L);
      assertThat(storage.list(Ticket.ROOT)).noneMatch(Storage.Child::directory);
    }
    assertThat(fatal).isGreaterThan(10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSenderWhoseJobStopsSaysWhetherACheckpointMayHoldItsRows(boolean inCheckpoint)
      throws Exception {
    storage = TableLocation.of(directory.toString()).open();
    Future<Long> statement;
    try (IdleJob job = new IdleJob(storage)) {
      job.takeCheckpoint();
      statement = send();
      if (inCheckpoint) {
        job.session.maintain();
        job.barrier();
      }
    }
    while (!statement.isDone()) {
      clock.advance(Sender.PATIENCE);
      Thread.sleep(20);
    }
    assertThatThrownBy(statement::get)
        .hasMessageContaining(inCheckpoint ? "last checkpoint may hold it" : "has changed nothing");
    assertThat(ids()).isEmpty();

    try (IdleJob job = new IdleJob(storage)) {
      job.round();
      job.round();
    }
    assertThat(ids()).hasSize(inCheckpoint ? 2 : 0);
  }

  @Test
  void aStatementThatKeepsFailingItsJobIsRefused() throws Exception {
    storage = TableLocation.of(directory.toString()).open();
    new IdleJob(storage).close();
    Future<Long> statement = send();
    String request = Ticket.ROOT + "/statement/";
    for (Storage.Child file : storage.list(Ticket.ROOT + "/statement")) {
      if (file.name().startsWith("rows-")) {
        storage.replace(request + file.name(), "x".repeat((int) file.length()).getBytes(UTF_8));
      }
    }

    for (int restart = 0; restart < 5; restart++) {
      try (IdleJob job = new IdleJob(storage)) {
        job.round();
        assertThatThrownBy(job::round).hasMessageContaining("is damaged");
      }
    }
    try (IdleJob job = new IdleJob(storage)) {
      job.round();
      assertThatThrownBy(statement::get).hasMessageContaining("has restarted 5 times");
      job.round();
    }
    assertThat(ids()).isEmpty();
  }

  /** Returns once the request is in storage. */
  private Future<Long> send() throws Exception {
    Future<Long> result =
        senders.submit(
            () -> {
              try (StatementSender sender =
                  new StatementSender(
                      storage,
                      "statement",
                      TABLE,
                      TABLE.schema(),
                      Intent.INSERT,
                      InstantTime.ZERO,
                      null,
                      clock)) {
                for (long id = 1; id <= 2; id++) {
                  sender.add(
                      Bytes.of(EncodedRow.of(ROW, id).upsert(new ChangeEncoder(TABLE)).copy()));
                }
                return sender.commit();
              }
            });
    while (!result.isDone()
        && storage.list(Ticket.ROOT + "/statement").stream()
            .noneMatch(file -> file.name().startsWith(Ticket.ASK))) {
      Thread.sleep(1);
    }
    return result;
  }

  private List<Object> ids() throws IOException {
    try (var rows = LakeTable.open(storage.location()).snapshot().scan().rows()) {
      return rows.map(row -> row.get("id")).toList();
    }
  }

  /** An idle job with one writer, which starts from the last checkpoint. */
  private final class IdleJob implements Closeable {
    final CommitSession session;
    private final CommitLedger ledger;
    private final TableWriter writer;
    private long lastBarrier = CommitSession.NO_BARRIER;

    IdleJob(Storage through) throws IOException {
      Job job =
          new Job(
              "job",
              0,
              "a test",
              Job.Recovery.CHECKPOINT,
              TABLE,
              Job.Services.DEFAULT,
              Intent.INSERT.with(Intent.Trait.ENDLESS),
              Map.of());
      session =
          Sessions.start(
              through,
              job,
              TestJob.holder("job"),
              clock,
              checkpoint == null ? null : CommitState.fromBytes(checkpoint));
      ledger = new CommitLedger(session.recovered());
      writer = new TableWriter(through, TABLE, session.epoch(), "0-1-0", 1 << 20, directory);
    }

    void round() throws Exception {
      session.maintain();
      takeCheckpoint();
      session.maintain();
    }

    void takeCheckpoint() throws Exception {
      barrier();
      session.commit(lastBarrier, ledger.release(lastBarrier), false);
      ledger.forgetOldest();
    }

    void barrier() throws Exception {
      clock.advance(Duration.ofSeconds(1));
      session.beforeBarrier(++barriers);
      TableWriter.Order order = session.orderFor(lastBarrier, 0, false).get().orElse(null);
      if (order != null) {
        writer.rows().begin(session.timeAfter(lastBarrier));
        writer.readStatement(
            order,
            0,
            KeyHash.SHARDS - 1,
            (changes, count) -> {
              for (int i = 0; i < count; i++) {
                writer.rows().append(changes[i]);
              }
            });
        ledger.add(writer.receipt(order));
        ledger.add(writer.finish().orElseThrow());
      }
      lastBarrier = barriers;
      checkpoint = ledger.seal(lastBarrier);
    }

    @Override
    public void close() {
      writer.close();
      session.close();
    }
  }
}
