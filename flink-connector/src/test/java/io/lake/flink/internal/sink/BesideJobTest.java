package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.deleteKey;
import static io.lake.flink.driver.Event.row;
import static io.lake.flink.driver.Event.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.AppendModel;
import io.lake.flink.driver.Await;
import io.lake.flink.driver.JobSpec;
import io.lake.flink.driver.SinkDriver;
import io.lake.table.TableFile;
import io.lake.table.TableMaintenance;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Statements and commands beside a stream whose checkpoints the test takes. */
class BesideJobTest extends BesideJobTestBase {

  @Test
  void statementsPassThroughTheIndexOfAnIdleStream() throws Exception {
    start(spec -> spec.parallelism(3));
    stream.commit(rows(0, 6, 1, "a"));

    run(insert(List.of(row(0, 2, "b"), row(9, 1, "b"))), row(0, 2, "b"), row(9, 1, "b"));
    run(
        "UPDATE target SET part = 'c', version = version + 1 WHERE id IN (1, 9)",
        row(1, 2, "c", "v1"),
        row(9, 2, "c", "v1"));
    run(
        "DELETE FROM target WHERE part = 'a'",
        deleteKey(2),
        deleteKey(3),
        deleteKey(4),
        deleteKey(5));
    run("DELETE FROM target WHERE id > 100");

    stream.commit(row(1, 3, "d"), row(2, 3, "d"));
    stream.crash(SinkDriver.Crash.TASK);
    stream.commit(row(0, 4, "d"), row(9, 4, "d"));
    assertThat(stream.table().open().maintenance().verify()).isEmpty();
    assertThat(requestFiles()).isEmpty();
  }

  @Test
  void aKeyThatTheStreamHasChangedSinceKeepsTheStreamsRow() throws Exception {
    start(spec -> {});
    stream.commit(rows(0, 6, 1, "a"));
    Future<?> update = submit("UPDATE target SET payload = 'fixed'");
    awaitTaken(1);

    // The first two are in a published log, and the others in the writers' buffers.
    stream.send(row(0, 2, "b"), deleteKey(1));
    SinkDriver.OpenCheckpoint announces = stream.openCheckpoint();
    stream.send(row(2, 2, "a"), deleteKey(3));
    Thread.sleep(300);
    stream.complete(announces);
    checkpointUntil(update);

    assertThat(stream.table().rows())
        .containsExactly(
            row(0, 2, "b"), row(2, 2, "a"), row(4, 1, "a", "fixed"), row(5, 1, "a", "fixed"));
  }

  @Test
  void anUpdateThatRaisesTheOrderingValueBeatsOnlyOlderRowsOfTheStream() throws Exception {
    start(spec -> spec.option("ordering.field", "version"));
    stream.commit(rows(0, 3, 1, "a"));
    Future<?> update = submit("UPDATE target SET version = 100");
    awaitTaken(1);
    stream.send(row(0, 5, "b"), row(1, 100, "b"));
    checkpointUntil(update);

    assertThat(stream.table().rows())
        .containsExactly(row(0, 100, "a", "v1"), row(1, 100, "b"), row(2, 100, "a", "v1"));
  }

  @Test
  void ofTwoStatementsThatReadTheSameRowsOneIsRefused() throws Exception {
    start(spec -> {});
    stream.commit(row(1, 1, "a"));
    Future<?> first = submit("UPDATE target SET version = version + 1");
    awaitTaken(1);
    Future<?> second = submit("UPDATE target SET version = version * 10");
    Await.until(
        "both are sent",
        () -> requestFiles().stream().filter(name -> name.startsWith("rows-")).count() == 2);

    checkpointUntil(first);
    assertRefusal(() -> checkpointUntil(second))
        .contains("another statement", "has changed nothing");
    assertThat(stream.table().rows()).containsExactly(row(1, 2, "a", "v1"));
  }

  @Test
  void anAppendHappensOnceWhereverTheStreamFails() throws Exception {
    model = new AppendModel();
    start(spec -> spec.key());
    stream.commit(row(1, 1, "a"));
    Future<?> append = submit(insert(List.of(row(2, 1, "a"), row(3, 1, "b"))));

    awaitTaken(1);
    stream.abort(stream.openCheckpoint());
    stream.crash(SinkDriver.Crash.GLOBAL);
    stream.checkpoint();
    awaitTaken(2);
    stream.checkpointAndHoldCommit();
    List.of(row(2, 1, "a"), row(3, 1, "b")).forEach(model::apply);
    stream.crash(SinkDriver.Crash.JOB_MANAGER);

    checkpointUntil(append);
    stream.commit(row(4, 1, "a"));
  }

  @Test
  void anAppendHappensOnceIfItsSenderFailsOver() throws Exception {
    model = new AppendModel();
    start(spec -> spec.key());
    stream.commit(row(1, 1, "a"));
    Storage storage = TableLocation.of(stream.table().directory().toString()).open();
    TableDefinition table = Tables.definitionToWrite(storage).orElseThrow();
    InstantTime seen = Tables.runningJob(storage).orElseThrow().lastTime();

    for (int attempt = 0; attempt < 2; attempt++) {
      String position = "attempt " + attempt;
      checkpointUntil(
          sessions.submit(
              () -> {
                try (Tables.Statement statement =
                    new Tables.Statement(
                        storage, "same", table, table.schema(), Intent.INSERT, seen, null)) {
                  statement.move("input", position);
                  statement.add(Change.badRow("{}".getBytes(UTF_8)));
                  return statement.commit();
                }
              }));
    }
    assertThat(Tables.positions(storage)).containsExactly(Map.entry("input", "attempt 0"));
    assertThat(storage.list(Tables.BAD_ROWS)).hasSize(1);
  }

  @Test
  void aCopyOnWriteTableShowsAStatementWhenItReturns() throws Exception {
    start(JobSpec::copyOnWrite);
    stream.commit(row(1, 1, "a"));
    run(insert(List.of(row(1, 2, "b"))), row(1, 2, "b"));
    run("UPDATE target SET version = 3", row(1, 3, "b", "v2"));
  }

  @Test
  void theJobCompactsCleansAndSavesOnRequest() throws Exception {
    start(spec -> spec.option("compaction.enabled", "false"));
    stream.commit(row(1, 1, "a"), row(2, 1, "b"));
    stream.commit(row(1, 2, "a"));
    TableMaintenance tools = stream.table().open().maintenance();

    String saved = tools.savepoint();
    assertThat(tools.compact()).hasSize(2);
    assertThat(stream.table().files()).noneMatch(TableFile::log);
    assertThat(tools.clean(Duration.ZERO).files()).isEmpty();
    tools.deleteSavepoint(saved);
    assertThat(tools.clean(Duration.ZERO).files()).hasSize(3);
    assertRefusal(() -> tools.savepoint(saved)).contains("cleaned");

    stream.commit(row(1, 3, "b"));
    assertThat(stream.job().restarts()).isZero();
    assertThat(tools.verify()).isEmpty();
  }

  @Test
  void theJobMergesSmallFilesOnRequest() throws Exception {
    model = new AppendModel();
    start(spec -> spec.key());
    stream.commit(row(1, 1, "a"));
    stream.commit(row(2, 1, "a"));

    assertThat(stream.table().open().maintenance().compact())
        .hasSize(1)
        .isEqualTo(stream.table().files());
    stream.assertModel();
  }

  @Test
  void whatNeedsTheTableToItselfIsRefusedByName() throws Exception {
    start(spec -> {});
    stream.commit(row(1, 1, "a"));
    TableMaintenance tools = stream.table().open().maintenance();
    String job = "is being written by Flink job " + stream.job().id();

    assertRefusal(tools::rollback).contains(job, "A rollback needs the table to itself");
    stream.commit(row(2, 1, "a"));
  }

  @Test
  void theFilesOfASenderThatHasDiedAreDeleted() throws Exception {
    start(spec -> {});
    Path requests = stream.table().directory().resolve(".hoodie/.lake/requests");
    Path dead = Files.createDirectories(requests.resolve("dead"));
    Path alive = Files.createDirectories(requests.resolve("alive"));
    Files.writeString(alive.resolve("rows-1-0"), "rows");
    Files.setLastModifiedTime(
        Files.writeString(dead.resolve("rows-1-0"), "rows"), FileTime.fromMillis(0));

    Await.until("they are gone", () -> !Files.exists(dead));
    assertThat(alive).isNotEmptyDirectory();
  }
}
