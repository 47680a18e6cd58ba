package io.lake.sync.internal.hive;

import io.lake.table.spi.location.TableLocation;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Directories as Hadoop spells them, which is with no percent-encoding. */
final class Locations {
  private static final Pattern PARTS =
      Pattern.compile("(?:([^:/]+):)?(?://([^/]*))?(.*)", Pattern.DOTALL);

  private Locations() {}

  /** With a scheme always, or the metastore would look on its own default file system. */
  static String of(TableLocation location) {
    return location.scheme().equals("file") ? "file:" + location.path() : location.path();
  }

  /** Whether the metastore, which fills in a missing host, has registered this directory. */
  static boolean same(String ours, @Nullable String registered) {
    Matcher one = PARTS.matcher(ours);
    Matcher other = PARTS.matcher(Objects.requireNonNullElse(registered, ""));
    return one.matches()
        && other.matches()
        && scheme(one).equals(scheme(other))
        && (host(one).isEmpty() || host(one).equals(host(other)))
        && path(one).equals(path(other));
  }

  private static String scheme(Matcher parts) {
    return lowerCase(parts.group(1)).replaceFirst("^s3[anp]$", "s3");
  }

  private static String host(Matcher parts) {
    return lowerCase(parts.group(2));
  }

  private static String path(Matcher parts) {
    return (parts.group(3) + "/").replaceAll("/+", "/");
  }

  private static String lowerCase(@Nullable String text) {
    return text == null ? "" : text.toLowerCase(Locale.ROOT);
  }
}
