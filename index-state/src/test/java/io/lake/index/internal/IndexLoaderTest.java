package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class IndexLoaderTest {
  private static final String FOREIGN = "0b1c2d3e-0000-4000-8000-000000000000-0";

  private final Job job = new Job("long");

  @AfterEach
  void close() throws Exception {
    job.close();
  }

  @Test
  void anotherWritersGroupKeepsItsKeysAndTakesNoNewOnes() throws Exception {
    plant("part=a", FOREIGN, 1);
    job.load(Backend.HEAP, 3, 0);

    job.upsert(1, "a", 1L, "updated");
    job.upsert(2, "a", 1L, "new");
    job.commit();

    assertThat(job.rows()).containsExactly("1 a updated", "2 a new");
    assertThat(job.slices())
        .map(slice -> slice.group().fileId() + " " + slice.logs().size())
        .containsExactly(FOREIGN + " 2", FileIds.groupOf("part=a", 0, 0, 0).fileId() + " 1");
  }

  @Test
  void aStoredNullRanksBelowEveryOrderingValue() throws Exception {
    ChangeEncoder unordered =
        new ChangeEncoder(
            TableDefinition.of("t", job.table.schema(), List.of("id"), List.of(), null));
    plant(
        "part=a", FOREIGN, EncodedRow.of(job.table.schema(), 1L, "a", null, "x").upsert(unordered));
    job.load(Backend.HEAP, 1, 0);

    job.upsert(1, "a", Long.MIN_VALUE, "least");
    job.commit();

    assertThat(job.rows()).containsExactly("1 a least");
  }

  @Test
  void aKeyThatIsLiveTwiceIsRefused() throws Exception {
    plant("part=a", FOREIGN, 1);
    plant("part=b", FOREIGN, 1);

    assertThatThrownBy(() -> job.load(Backend.HEAP, 1, 0))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("key '1'", "part=a/", "part=b/");
  }

  @Test
  void keysSpelledAnotherWayAreRefused() throws Exception {
    ChangeEncoder labelled =
        new ChangeEncoder(
            TableDefinition.of(
                "t", job.table.schema(), List.of("id"), List.of("part", "value"), null));
    plant("part=a", FOREIGN, EncodedRow.of(job.table.schema(), 1L, "a", 1L, "x").upsert(labelled));

    assertThatThrownBy(() -> job.load(Backend.HEAP, 1, 0))
        .hasMessageContainingAll("'id:1'", "not spelled");
  }

  @Test
  void aKeyOutsideItsGroupsRangeIsRefusedUnlessItsOwnerSeesIt() throws Exception {
    int shard = KeyHash.of(Bytes.utf8("1")).shard();
    plant("part=a", FileIds.idOf(0, 1, KeyHash.SHARDS - 1 - shard), 1);

    assertThatThrownBy(() -> job.load(Backend.HEAP, 2, 0)).hasMessageContaining("does not belong");
    job.load(Backend.HEAP, 1, 0);
    assertThat(job.total(IndexStats::keys)).isEqualTo(1);
  }

  @Test
  void groupsOfOtherShardsAreNotRead() throws Exception {
    plant("part=a", FileIds.idOf(0, 1, KeyHash.SHARDS - 1), 1);
    job.storage.delete(job.logs.get(0).path());

    assertThatThrownBy(() -> job.load(Backend.HEAP, 2, 0)).isInstanceOf(DamagedFileException.class);

    assertThat(job.subtasks)
        .map(subtask -> subtask.upserter().stats().loadProgress())
        .containsExactly(1.0, 0.0);
  }

  @Test
  void anInterruptStopsTheLoad() throws Exception {
    plant("part=a", FOREIGN, 1);

    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(() -> job.load(Backend.NONE, 1, 0))
          .isInstanceOf(InterruptedIOException.class);
    } finally {
      Thread.interrupted();
    }
  }

  private void plant(String partition, String fileId, long id) throws IOException {
    plant(
        partition, fileId, EncodedRow.of(job.table.schema(), id, "a", 0L, "x").upsert(job.encoder));
  }

  private void plant(String partition, String fileId, Change row) throws IOException {
    try (InstantWriter writer =
        new InstantWriter(job.storage, job.table, "staging", "0-0-0", new WriteBuffers(1 << 20))) {
      writer.begin(job.now.plusMillis(-1));
      writer.insert(new FileGroupId(partition, fileId), row);
      job.publish(writer.finish());
    }
  }
}
