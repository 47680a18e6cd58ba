package io.lake.table.spi.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.zip.CRC32C;

/** A reusable view of part of an array. It owns nothing: the next row overwrites what it shows. */
public final class Bytes {
  /** No bytes. Never point it at any. */
  public static final Bytes NONE = new Bytes();

  private byte[] array = new byte[0];
  private int offset;
  private int length;

  public static Bytes of(byte[] array) {
    return new Bytes().set(array, 0, array.length);
  }

  public static Bytes utf8(String text) {
    return of(text.getBytes(UTF_8));
  }

  public Bytes set(byte[] array, int offset, int length) {
    // Storing a reference in an old object costs G1 a memory fence, and the array seldom changes.
    if (this.array != array) {
      this.array = array;
    }
    this.offset = offset;
    this.length = length;
    return this;
  }

  public byte[] array() {
    return array;
  }

  public int offset() {
    return offset;
  }

  public int length() {
    return length;
  }

  public int end() {
    return offset + length;
  }

  public byte[] copy() {
    return Arrays.copyOfRange(array, offset, end());
  }

  /** The CRC-32C of the start of an array, which is the checksum in all of Lake's formats. */
  public static long crc32c(byte[] array, int length) {
    CRC32C crc = new CRC32C();
    crc.update(array, 0, length);
    return crc.getValue();
  }

  /** The same checksum of these bytes. */
  public int crc32c() {
    CRC32C crc = new CRC32C();
    crc.update(array, offset, length);
    return (int) crc.getValue();
  }

  /** Compares as unsigned bytes. */
  public int compare(byte[] other) {
    return Arrays.compareUnsigned(array, offset, end(), other, 0, other.length);
  }

  /** The bytes as UTF-8 text. */
  @Override
  public String toString() {
    return new String(array, offset, length, UTF_8);
  }
}
