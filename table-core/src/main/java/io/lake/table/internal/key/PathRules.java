package io.lake.table.internal.key;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import java.util.Locale;
import java.util.Optional;

/**
 * Checks paths against the limits of a table's store. Once a journal entry is written its files
 * must be movable into place, so a bad path has to be refused before anything is staged for it.
 *
 * <p>A problem is worded to follow the word "which".
 */
public final class PathRules {
  /** For paths that never reach a store. */
  public static final PathRules NONE = new PathRules(Store.NONE, "");

  /** Covers a slash, the longest name of a data file, and what Hadoop adds for its checksums. */
  static final int FILE_ROOM = 128;

  /** The same for the longest path under {@code .hoodie}. */
  static final int OWN_FILE_ROOM = 256;

  private static final int OWN_FILE_DEPTH = 7;
  private static final String RESERVED_ON_GCS = ".well-known/acme-challenge/";
  private static final int LONGEST_NAME = 255;
  private static final int UNLIMITED = Integer.MAX_VALUE;

  private enum Store {
    NONE("no store", UNLIMITED, UNLIMITED),
    LINUX("the local file system", 4095, UNLIMITED),
    MAC("the local file system", 1023, UNLIMITED),
    HDFS("HDFS", 8000, 1000),
    S3("S3", 1024, UNLIMITED),
    GCS("Cloud Storage", 1024, UNLIMITED),
    AZURE_BLOB("Azure", 1024, 254),
    // A hierarchical namespace has 63 levels, of which the account and the container take two.
    AZURE_LAKE("Azure", 1024, 61),
    // Stores that imitate S3 allow about as much as it does, and some a byte less.
    UNKNOWN("a store that Lake does not know", 1023, UNLIMITED);

    final String title;
    final int longest;
    final int deepest;

    Store(String title, int longest, int deepest) {
      this.title = title;
      this.longest = longest;
      this.deepest = deepest;
    }
  }

  private final Store store;

  /** The table's path as its store counts it, with no scheme, host or bucket. */
  private final String root;

  private PathRules(Store store, String root) {
    this.store = store;
    this.root = root;
  }

  /** The rules for a table, which is refused if its store could not hold Lake's own files there. */
  public static PathRules of(TableLocation table) {
    Store store = storeOf(table.scheme());
    String path = table.path().replaceFirst("^[^/:]+:(//[^/]*)?", "");
    boolean rooted = store == Store.LINUX || store == Store.MAC || store == Store.HDFS;
    PathRules rules = new PathRules(store, rooted ? path : path.replaceFirst("^/", ""));
    Optional<String> problem = rules.problemOfWhole(rules.root, OWN_FILE_ROOM, OWN_FILE_DEPTH);
    for (String name : rules.root.split("/", -1)) {
      problem = problem.or(() -> rules.problemOfName(name));
    }
    if (problem.isPresent()) {
      throw new LakeException(
          "The table's path is %s, which %s. Choose another path."
              .formatted(Text.quote(table.path()), problem.get()));
    }
    return rules;
  }

  /** Why no directory can have this name. */
  public Optional<String> problemOfName(String name) {
    return switch (store) {
      case LINUX, MAC ->
          refuse(name.indexOf(0) >= 0, "has a NUL character").or(() -> tooLong(name));
      case HDFS ->
          refuse(name.contains(":"), "has a ':'")
              .or(() -> refuse(name.equals(".snapshot"), "is '.snapshot'"))
              .or(() -> tooLong(name));
      case GCS -> refuse(name.contains("\r") || name.contains("\n"), "has a line break");
      case AZURE_BLOB, AZURE_LAKE ->
          refuse(name.endsWith(".") || name.endsWith("\\"), "ends in a dot or a backslash")
              .or(
                  () ->
                      refuse(
                          name.codePoints().anyMatch(PathRules::isBarredFromAzure),
                          "has a control character, a private-use character or a noncharacter"));
      case NONE, S3, UNKNOWN -> Optional.empty();
    };
  }

  /** Why this directory of the table, whose names are all good, cannot hold data files. */
  public Optional<String> problemOfDirectory(String directory) {
    return problemOfWhole(
        root.isEmpty() && store != Store.HDFS ? directory : root + "/" + directory, FILE_ROOM, 1);
  }

  private Optional<String> problemOfWhole(String path, int room, int levelsBelow) {
    boolean inCharacters = store == Store.HDFS;
    int length = inCharacters ? path.length() : path.getBytes(UTF_8).length;
    if (length > store.longest - room) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "makes a path of %,d %s. The limit on %s is %,d, and the files below need %d of those",
              length,
              inCharacters ? "characters" : "bytes",
              store.title,
              store.longest,
              room));
    }
    long depth = path.chars().filter(c -> c == '/').count() + (path.startsWith("/") ? 0 : 1);
    if (depth + levelsBelow > store.deepest) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "puts files %,d levels deep. The limit on %s is %,d",
              depth + levelsBelow,
              store.title,
              store.deepest));
    }
    return store == Store.GCS && (path + "/").startsWith(RESERVED_ON_GCS)
        ? Optional.of(
            "makes a path under '" + RESERVED_ON_GCS + "', and Cloud Storage refuses that")
        : Optional.empty();
  }

  private Optional<String> tooLong(String name) {
    return refuse(
        name.getBytes(UTF_8).length > LONGEST_NAME, "has over " + LONGEST_NAME + " bytes");
  }

  private Optional<String> refuse(boolean broken, String fault) {
    return broken
        ? Optional.of(
            "makes a directory name that " + fault + ", and " + store.title + " refuses that")
        : Optional.empty();
  }

  private static boolean isBarredFromAzure(int c) {
    return Character.isISOControl(c)
        || (c >= 0xE000 && c <= 0xF8FF)
        || (c >= 0xFDD0 && c <= 0xFDEF)
        || (c & 0xFFFE) == 0xFFFE;
  }

  private static Store storeOf(String scheme) {
    return switch (scheme) {
      case "file" -> System.getProperty("os.name", "").startsWith("Mac") ? Store.MAC : Store.LINUX;
      case "hdfs", "viewfs", "webhdfs", "swebhdfs" -> Store.HDFS;
      case "s3", "s3a", "s3n", "s3p" -> Store.S3;
      case "gs" -> Store.GCS;
      case "wasb", "wasbs" -> Store.AZURE_BLOB;
      case "abfs", "abfss" -> Store.AZURE_LAKE;
      default -> Store.UNKNOWN;
    };
  }
}
