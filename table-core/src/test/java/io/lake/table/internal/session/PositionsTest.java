package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.admin.Undo;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.Positions;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Savepoints;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.testing.Batches;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The input's position follows the table's rows through whatever takes them back. */
class PositionsTest {
  private final Trial trial = new Trial();

  @AfterEach
  void stop() {
    trial.close();
  }

  @ParameterizedTest
  @EnumSource
  void rollbackAndRestoreTakeThePositionBack(Batches.Kind kind) throws IOException {
    trial.input = new Batches(7, kind);
    commit(2);
    InstantTime savepoint;
    try (TableOwner owner = trial.command()) {
      savepoint = new Savepoints(owner).create(null, "");
    }
    commit(3);
    assertPosition(5);
    rollBack();
    assertPosition(4);
    try (TableOwner owner = trial.command()) {
      new Undo(owner).restore(savepoint);
      owner.summarizeJournal();
    }
    assertPosition(2);
  }

  @Test
  void aPositionOutlivesTheArchivingOfItsCommit() throws IOException {
    commit(3);
    trial.positions = false;
    trial.start();
    trial.commitBatches(60);
    trial.compact();
    trial.clock.advance(trial.settings.retention());
    trial.compact();
    trial.compact();
    trial.crash();
    assertThat(Journal.read(trial.files).orElseThrow().state().mark(Edit.Mark.ARCHIVED_THROUGH))
        .isNotEqualTo(InstantTime.ZERO);
    assertThat(Positions.read(trial.files)).isEqualTo(Map.of("batches", "3"));
  }

  @Test
  void halfOfACheckpointHasNoPosition() throws IOException {
    commit(1);
    trial.start();
    trial.checkpointBatch();
    trial.commitBatches(1);
    trial.crash();
    rollBack();
    assertThatThrownBy(() -> Positions.read(trial.files))
        .hasMessageContaining("Roll that commit back too");
    rollBack();
    assertPosition(1);
  }

  private void commit(int batches) throws IOException {
    trial.positions = true;
    trial.start();
    for (int i = 0; i < batches; i++) {
      trial.commitBatches(1);
      trial.job.maintain();
      trial.job.maintain();
    }
    trial.crash();
  }

  private void rollBack() throws IOException {
    try (TableOwner owner = trial.command()) {
      new Undo(owner).rollback(null);
    }
  }

  private void assertPosition(int batches) throws IOException {
    assertThat(Positions.read(trial.files)).isEqualTo(Map.of("batches", Integer.toString(batches)));
    trial.assertPositionMatchesRows();
  }
}
