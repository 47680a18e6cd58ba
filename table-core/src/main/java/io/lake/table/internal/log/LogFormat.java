package io.lake.table.internal.log;

/**
 * The constants of a log file, which is a run of blocks. Integers are big-endian.
 *
 * <pre>
 * magic, int64 bytes after this field, int32 version, int32 type,
 * int32 header count, {int32 key, int32 length, text}..., int64 content length, content,
 * int32 footer count, int64 bytes before this field
 * </pre>
 */
public final class LogFormat {
  public static final String MAGIC = "#HUDI#";
  public static final int VERSION = 1;

  /** The int32 that starts the content of an Avro block and of a delete block. */
  public static final int CONTENT_VERSION = 3;

  public static final int COMMAND_BLOCK = 0;
  public static final int DELETE_BLOCK = 1;
  public static final int CORRUPT_BLOCK = 2;
  public static final int AVRO_BLOCK = 3;
  public static final int HFILE_BLOCK = 4;
  public static final int PARQUET_BLOCK = 5;
  public static final int CHANGE_DATA_BLOCK = 6;

  public static final int HEADER_INSTANT = 0;
  public static final int HEADER_TARGET_INSTANT = 1;
  public static final int HEADER_SCHEMA = 2;
  public static final int HEADER_COMMAND = 3;
  public static final int HEADER_COMPACTED_INSTANTS = 4;
  public static final int HEADER_PARTIAL = 7;

  /**
   * In the footer of a Parquet block, Lake's promise that it holds no key twice, no delete, and a
   * commit time for every row. Its value is the version of that promise.
   */
  public static final String DISTINCT_KEYS = "lake.distinct.keys";

  private LogFormat() {}
}
