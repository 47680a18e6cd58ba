package io.lake.cli.input;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a text file strictly, and limits the length of a record. Unlike the JDK's reader it hands
 * over all the text before a bad byte, so that the parser can tell on which line it is.
 */
final class TextInput extends Reader {
  /** The most characters in one record. */
  static final int MAX_RECORD = 16 << 20;

  private static final int BUFFER = 1 << 17;

  private final InputStream source;
  private final ByteBuffer bytes = ByteBuffer.allocate(BUFFER);
  private final CharBuffer chars = CharBuffer.allocate(BUFFER).flip();
  private final CharsetDecoder decoder;
  private final boolean encodingGiven;
  private boolean sourceEnded;
  private long recordLength;

  TextInput(InputStream source, @Nullable String encoding) throws IOException {
    this.source = source;
    this.encodingGiven = encoding != null;
    bytes.flip();
    readBytes();
    decoder = detectCharset(encoding).newDecoder();
    decode();
    if (chars.hasRemaining() && chars.charAt(0) == 0xFEFF) {
      chars.get();
    }
  }

  /** The start of the text, for recognizing its format. */
  String peek() throws IOException {
    return chars.hasRemaining() || fill() ? chars.toString() : "";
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
    if (!chars.hasRemaining() && !fill()) {
      return -1;
    }
    int count = Math.min(length, chars.remaining());
    chars.get(target, offset, count);
    recordLength += count;
    return count;
  }

  @Override
  public void close() throws IOException {
    source.close();
  }

  private boolean fill() throws IOException {
    while (true) {
      readBytes();
      CoderResult result = decode();
      if (chars.hasRemaining()) {
        return true;
      }
      if (result.isError()) {
        throw new IOException(
            "the text is not valid "
                + decoder.charset()
                + (encodingGiven
                    ? ". Save the file as UTF-8, or find out which encoding it has."
                    : ". Save the file as UTF-8, or name its encoding, as in --encoding windows-1252."));
      }
      if (sourceEnded) {
        return false;
      }
    }
  }

  private CoderResult decode() {
    CoderResult result = decoder.decode(bytes, chars.clear(), sourceEnded);
    chars.flip();
    return result;
  }

  private void readBytes() throws IOException {
    bytes.compact();
    int count =
        source.readNBytes(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    sourceEnded = count < bytes.remaining();
    bytes.position(bytes.position() + count).flip();
  }

  private Charset detectCharset(@Nullable String encoding) {
    byte[] first = new byte[Math.min(4, bytes.remaining())];
    bytes.get(0, first);
    String start = HexFormat.of().formatHex(first);
    if (start.startsWith("efbbbf")) {
      return UTF_8;
    }
    if (start.equals("fffe0000") || start.equals("0000feff")) {
      return Charset.forName("UTF-32");
    }
    // With no byte-order mark, UTF-16 shows in the zero bytes of its first two characters.
    if (start.matches("fffe.*|..00..00")) {
      return UTF_16LE;
    }
    if (start.matches("feff.*|00..00..")) {
      return UTF_16BE;
    }
    return encoding == null ? UTF_8 : Charset.forName(encoding);
  }
}
