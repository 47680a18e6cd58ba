package io.lake.flink.internal.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.scan.GroupRead;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitCodec;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SourceStateTest {
  /** The enumerator's state as version 1 wrote it, which must stay readable. */
  private static final byte[] VERSION_1 =
      HexFormat.of()
          .parseHex(
              "020233d8048a01020206703d3102660106703d3142665f302d302d305f323032363031303130"
                  + "30303030303030302e70617271756574c8010ea0060000000000000000000000000235fdfa39");

  private static final LakeSplit SPLIT = split();

  @Test
  void readsVersionOne() throws IOException {
    assertThat(new PendingSplitsSerializer().deserialize(1, VERSION_1)).containsExactly(SPLIT);
    byte[] oneSplit = Arrays.copyOfRange(VERSION_1, 1, VERSION_1.length);
    assertThat(new SplitSerializer().deserialize(1, oneSplit)).isEqualTo(SPLIT);
  }

  @Test
  void refusesLaterVersionsAndTruncatedState() {
    PendingSplitsSerializer serializer = new PendingSplitsSerializer();
    assertThatThrownBy(() -> serializer.deserialize(2, VERSION_1))
        .hasMessageContaining("version 2");
    assertThatThrownBy(() -> new SplitSerializer().deserialize(2, VERSION_1))
        .hasMessageContaining("version 2");
    for (int length = 0; length < VERSION_1.length; length++) {
      byte[] truncated = Arrays.copyOf(VERSION_1, length);
      assertThatThrownBy(() -> serializer.deserialize(1, truncated))
          .isInstanceOf(LakeException.class);
    }
  }

  private static LakeSplit split() {
    DataFile base =
        new DataFile(
            "p=1", FileName.base("f", new InstantTime("20260101000000000"), "0-0-0"), 100, 7, 400);
    GroupRead read =
        new GroupRead(new FileSlice(base.group(), base, List.of()), null, List.of(), Map.of());
    return new LakeSplit(
        "3",
        Split.fromBytes(
            SplitCodec.encode(
                new ScanSplit(
                    List.of(read),
                    MergeRules.COMMIT_TIME,
                    null,
                    null,
                    null,
                    null,
                    List.of(),
                    0,
                    1,
                    null,
                    null,
                    null))),
        300);
  }
}
