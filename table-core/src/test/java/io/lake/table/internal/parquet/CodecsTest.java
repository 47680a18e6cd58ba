package io.lake.table.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.airlift.compress.lz4.Lz4Compressor;
import io.airlift.compress.lz4.Lz4HadoopStreams;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.parquet.format.CompressionCodec;
import org.junit.jupiter.api.Test;

class CodecsTest {
  private static final byte[] PAGE = "a page ".repeat(1000).getBytes(UTF_8);

  private static byte[] expand(CompressionCodec codec, byte[] packed) {
    return Codecs.decompress(codec, Bytes.of(packed), PAGE.length, new DatumOutput()).copy();
  }

  private static byte[] inHadoopFrames() throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new Lz4HadoopStreams(1024).createOutputStream(packed)) {
      out.write(PAGE);
    }
    return packed.toByteArray();
  }

  @Test
  void lz4MayBeHadoopsFramesOrABareBlock() throws IOException {
    byte[] block = new byte[2 * PAGE.length];
    int length = new Lz4Compressor().compress(PAGE, 0, PAGE.length, block, 0, block.length);

    assertThat(expand(CompressionCodec.LZ4, inHadoopFrames())).isEqualTo(PAGE);
    assertThat(expand(CompressionCodec.LZ4, Arrays.copyOf(block, length))).isEqualTo(PAGE);
  }

  @Test
  void aFrameWithADamagedLengthIsRefused() throws IOException {
    for (int length : new int[] {-4, 0, Integer.MAX_VALUE}) {
      byte[] packed = inHadoopFrames();
      ByteBuffer.wrap(packed).putInt(Integer.BYTES, length);

      assertThatThrownBy(() -> expand(CompressionCodec.LZ4, packed))
          .isInstanceOf(MalformedDataException.class);
    }
  }

  @Test
  void readsBrotli() {
    // The library has no encoder. This is the page as pyarrow compresses it.
    byte[] packed = HexFormat.of().parseHex("1b571b00042672a4b106edfab82d920b13007217");

    assertThat(expand(CompressionCodec.BROTLI, packed)).isEqualTo(PAGE);
  }
}
