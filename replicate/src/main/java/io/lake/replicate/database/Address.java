package io.lake.replicate.database;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a database is, and how to sign in. It holds no password, since Flink stores it with the job
 * and shows it.
 *
 * @param sslMode one of libpq's; null for the database's default
 * @param passwordFile null to take the password from the environment
 */
public record Address(
    boolean postgres,
    String host,
    int port,
    String database,
    String user,
    @Nullable String sslMode,
    @Nullable String rootCertificate,
    @Nullable String passwordFile)
    implements Serializable {
  public static final String PASSWORD_VARIABLE = "LAKE_SOURCE_PASSWORD";

  private static final String FORM =
      "Write it as postgres://USER@HOST:5432/DATABASE or mysql://USER@HOST:3306/DATABASE.";
  private static final List<String> SSL_MODES =
      List.of("disable", "require", "verify-ca", "verify-full");

  /** Never repeats the URL in a message, as it may hold a password. */
  public static Address parse(String url, @Nullable String passwordFile) {
    if (url.matches("(?is)[^/]*//[^/@]*:.*@.*|.*[?&]password=.*")) {
      throw new LakeException(
          "--source holds a password, which would show in logs and process lists. Put it in "
              + PASSWORD_VARIABLE
              + ", or in a file named by --password-file.");
    }
    URI uri;
    try {
      uri = new URI(url.strip().replaceFirst("^jdbc:", ""));
    } catch (URISyntaxException e) {
      throw new LakeException("--source is no URL. " + FORM);
    }
    // URI takes no host name with an underscore, which containers often have.
    Matcher authority =
        Pattern.compile("(.+)@(\\[.+]|[^:]+)(?::(\\d{1,5}))?")
            .matcher(String.valueOf(uri.getAuthority()));
    String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
    if (!scheme.matches("postgres(ql)?|mysql")
        || !authority.matches()
        || !uri.getPath().matches("/[^/]+/?")) {
      throw new LakeException("--source must name a user, a host and a database. " + FORM);
    }
    Map<String, String> parameters = new HashMap<>();
    for (String parameter :
        uri.getQuery() == null ? new String[0] : uri.getQuery().split("&", -1)) {
      String[] parts = parameter.split("=", 2);
      if (parts.length < 2
          || !(parts[0].equals("sslrootcert")
              || (parts[0].equals("sslmode") && SSL_MODES.contains(parts[1])))) {
        throw new LakeException(
            "--source takes only sslrootcert=FILE and sslmode="
                + String.join("|", SSL_MODES)
                + " after its '?'.");
      }
      parameters.put(parts[0], parts[1]);
    }
    boolean postgres = !scheme.equals("mysql");
    String certificate = parameters.get("sslrootcert");
    return new Address(
        postgres,
        authority.group(2),
        authority.group(3) != null ? Integer.parseInt(authority.group(3)) : postgres ? 5432 : 3306,
        uri.getPath().replace("/", ""),
        authority.group(1),
        parameters.getOrDefault("sslmode", certificate == null ? null : "verify-full"),
        certificate,
        passwordFile);
  }

  /** Reads the password in the process that connects; empty if there is none. */
  public String password() {
    if (passwordFile == null) {
      return Stream.of(PASSWORD_VARIABLE, postgres ? "PGPASSWORD" : "MYSQL_PWD")
          .map(System::getenv)
          .filter(Objects::nonNull)
          .findFirst()
          .orElse("");
    }
    try {
      return Files.readString(Path.of(passwordFile)).replaceAll("^\\uFEFF|[\\r\\n]+$", "");
    } catch (IOException e) {
      throw new LakeException(
          "Cannot read the password file "
              + Text.quote(passwordFile)
              + " as UTF-8 text: "
              + e
              + ". On a cluster, every TaskManager needs it.",
          e);
    }
  }

  @Override
  public String toString() {
    return (postgres ? "postgres" : "mysql")
        + "://"
        + user
        + "@"
        + host
        + ":"
        + port
        + "/"
        + database;
  }
}
