package io.lake.ingest.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.LineNumberReader;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** A file's text, decoded strictly, with a limit on the length of a record. */
final class TextInput extends Reader {
  /** The most characters in one record. */
  static final int MAX_RECORD = 16 << 20;

  private static final int START = 1 << 17;

  private final SourceFile file;
  private final Charset charset;
  private final BufferedReader text;
  private final boolean encodingGiven;
  private long recordLength;

  /**
   * @param content the file's, unpacked
   * @param encoding applies if there is no byte-order mark; null for UTF-8
   */
  TextInput(SourceFile file, InputStream content, @Nullable String encoding) throws IOException {
    BOMInputStream bytes =
        BOMInputStream.builder()
            .setInputStream(content)
            .setByteOrderMarks(
                ByteOrderMark.UTF_8,
                ByteOrderMark.UTF_16LE,
                ByteOrderMark.UTF_16BE,
                ByteOrderMark.UTF_32LE,
                ByteOrderMark.UTF_32BE)
            .get();
    this.file = file;
    this.encodingGiven = encoding != null;
    this.charset =
        Charset.forName(
            requireNonNullElse(
                bytes.getBOMCharsetName(), requireNonNullElse(encoding, UTF_8.name())));
    this.text = new BufferedReader(new InputStreamReader(bytes, charset.newDecoder()), START);
  }

  /** The start of the text, for recognizing its format. */
  String peek() throws IOException {
    StringWriter start = new StringWriter();
    text.mark(START + 1);
    IOUtils.copyLarge(this, start, 0, START);
    text.reset();
    startRecord();
    return start.toString();
  }

  /** Starts counting towards {@link #MAX_RECORD} again. */
  void startRecord() {
    recordLength = 0;
  }

  @Override
  public int read(char[] target, int offset, int length) throws IOException {
    if (recordLength > MAX_RECORD) {
      throw new IOException(
          "the record is longer than the limit of 16,777,216 characters. Look for a quote or a bracket that is never closed.");
    }
    try {
      int count = text.read(target, offset, length);
      recordLength += count;
      return count;
    } catch (CharacterCodingException e) {
      throw new LakeException(
          file
              + ", line "
              + lineOfBadByte()
              + ": the text is not valid "
              + charset
              + (encodingGiven
                  ? ". Save the file as UTF-8, or find out which encoding it has."
                  : ". Save the file as UTF-8, or name its encoding, as in --encoding windows-1252."),
          e);
    }
  }

  /** The decoder runs ahead of the parser, which so cannot tell. */
  private int lineOfBadByte() throws IOException {
    try (LineNumberReader lines =
        new LineNumberReader(new InputStreamReader(Compression.unpack(file.buffered()), charset))) {
      int read;
      do {
        read = lines.read();
      } while (read >= 0 && read != 0xFFFD);
      return lines.getLineNumber() + 1;
    }
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
