package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.layout.FileSlice;
import io.lake.table.spi.data.Bytes;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileGroupsTest {
  /** Only the second group of generation 3 is live, as after Hudi has clustered the first away. */
  @ParameterizedTest
  @CsvSource({"-1, 3", "2, 3", "5, 7"})
  void aChainGoesOnUnlessAnotherWriterMayHaveReplacedItsGroups(
      long adoptionEpoch, long generation) {
    FileGroups groups = new FileGroups(ShardRange.ALL, 1 << 20);
    FileSlice live = new FileSlice(FileIds.groupOf("p=1", 3, 1, 0), null, List.of());

    groups.continueFrom(List.of(live.group()), 7, adoptionEpoch);

    assertThat(groups.forNewKey(Bytes.utf8("p=1"), 0).id)
        .isEqualTo(FileIds.groupOf("p=1", generation, 0, 0));
  }
}
