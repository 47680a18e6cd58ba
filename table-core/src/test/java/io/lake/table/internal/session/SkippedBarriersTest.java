package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.spi.commit.CommitLedger;
import io.lake.table.spi.table.InstantTime;
import java.util.List;
import org.junit.jupiter.api.Test;

class SkippedBarriersTest {
  private static final InstantTime FIRST = new InstantTime("20260101000000000");
  private static final InstantTime SECOND = FIRST.plusMillis(1000);

  @Test
  void theLastInstantOfACheckpointHasWhatEveryWriterHolds() {
    CommitLedger ledger = new CommitLedger(null);
    // Only writer 0 sees the barrier of checkpoint 1, which is aborted.
    ledger.add(holding(FIRST, "0-2-0"));
    ledger.add(holding(SECOND, "0-2-0"));
    ledger.add(holding(FIRST, "1-2-0"));
    ledger.seal(2);

    assertThat(
            CommitState.fromBytes(ledger.release(2)).pending().stream()
                .filter(part -> part.instant().equals(SECOND))
                .flatMap(part -> part.work().retractions().stream()))
        .containsExactlyInAnyOrder(file(SECOND, "0-2-0"), file(FIRST, "1-2-0"));
  }

  private static byte[] holding(InstantTime instant, String writer) {
    return new PendingWork(
            1,
            new StagedWork(
                instant, List.of(), List.of(), List.of(), List.of(file(instant, writer))))
        .toBytes();
  }

  private static RetractionFile file(InstantTime instant, String writer) {
    return new RetractionFile(instant + "_" + writer + "_0.retractions", 5, 0);
  }
}
