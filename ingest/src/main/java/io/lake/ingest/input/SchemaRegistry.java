package io.lake.ingest.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.ingest.value.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A client of Confluent's schema registry. */
final class SchemaRegistry implements Serializable {
  private static final long serialVersionUID = 1L;

  /** People paste passwords in unescaped, which {@link URI} would refuse or misread. */
  private static final Pattern URL =
      Pattern.compile("(https?://)(?:(.+)@)?([\\w.:\\[\\]-]+(?:/[\\w.~-]+)*)/?");

  private static final int TIMEOUT_MILLIS = 30_000;
  private static final int MOST_REFERENCES = 500;

  private final String base;
  private final @Nullable String authorization;

  /**
   * @param url may hold a user and a password
   */
  SchemaRegistry(String url) {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      throw new LakeException("--schema-registry is not a URL such as https://registry:8081.");
    }
    base = parts.group(1) + parts.group(3);
    authorization =
        parts.group(2) == null
            ? null
            : "Basic "
                + Base64.getEncoder()
                    .encodeToString(SourceFile.unescape(parts.group(2)).getBytes(UTF_8));
  }

  /** The schemas that one refers to, each after those that it needs, and last the schema itself. */
  List<String> schemasFor(int id) {
    List<String> schemas = new ArrayList<>();
    collect("/schemas/ids/" + id, new HashSet<>(), schemas);
    return schemas;
  }

  private void collect(String path, Set<String> seen, List<String> schemas) {
    if (!seen.add(path)) {
      return;
    }
    if (seen.size() > MOST_REFERENCES) {
      throw new LakeException(
          "A schema at %s has more than the limit of %s references."
              .formatted(base, MOST_REFERENCES));
    }
    Map<?, ?> reply = get(path);
    if (reply.get("references") instanceof List<?> references) {
      for (Object reference : references) {
        collect(
            "/subjects/"
                + segment(ConnectValues.member(reference, "subject"))
                + "/versions/"
                + segment(ConnectValues.member(reference, "version")),
            seen,
            schemas);
      }
    }
    schemas.add(String.valueOf(reply.get("schema")));
  }

  private static String segment(@Nullable Object name) {
    return URLEncoder.encode(String.valueOf(name), UTF_8).replace("+", "%20");
  }

  private Map<?, ?> get(String path) {
    try {
      HttpURLConnection connection =
          (HttpURLConnection) URI.create(base + path).toURL().openConnection();
      connection.setConnectTimeout(TIMEOUT_MILLIS);
      connection.setReadTimeout(TIMEOUT_MILLIS);
      connection.setInstanceFollowRedirects(false);
      if (authorization != null) {
        connection.setRequestProperty("Authorization", authorization);
      }
      try (InputStream body = connection.getInputStream()) {
        if (Json.parse(new String(body.readNBytes(TextInput.MAX_RECORD), UTF_8))
                instanceof Map<?, ?> reply
            && reply.get("schema") instanceof String) {
          return reply;
        }
        throw new IOException("the reply has no schema");
      }
    } catch (IOException e) {
      throw new LakeException(
          "Cannot get " + base + path + " (" + e + "). Check --schema-registry.", e);
    }
  }
}
