package io.lake.sync.internal.hive;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Where the metastore listens: at the given URIs, or else at those of a {@code hive-site.xml}. */
record Endpoints(List<URI> given, @Nullable String confDirectory) {
  private static final List<String> UNSUPPORTED =
      List.of(
          "sasl.enabled",
          "use.SSL",
          "thrift.framed.transport.enabled",
          "thrift.compact.protocol.enabled");

  static Endpoints of(String uris, @Nullable String confDirectory) {
    if (uris.isBlank() && confDirectory == null) {
      throw new LakeException(
          "The Hive sync needs the metastore's address. Set 'sync.hive.uris', or the command's --uris, to thrift://host:9083. Lake does not go through JDBC.");
    }
    return new Endpoints(uris.isBlank() ? List.of() : parse(uris), confDirectory);
  }

  /** The URIs in the order to try them. The file is read only where the sync runs. */
  List<URI> resolve() throws IOException {
    if (confDirectory == null) {
      return given;
    }
    Path file = Path.of(confDirectory, "hive-site.xml");
    Map<String, String> site = read(file);
    for (String setting : UNSUPPORTED) {
      if (Boolean.parseBoolean(site.get("metastore." + setting))) {
        throw new LakeException(
            file
                + " turns on 'hive.metastore."
                + setting
                + "', but Lake speaks only plain binary Thrift, with no Kerberos or TLS. Register the table with Hudi's own sync tool.");
      }
    }
    if (!given.isEmpty()) {
      return given;
    }
    String uris =
        site.getOrDefault("metastore.uris", site.getOrDefault("metastore.thrift.uris", ""));
    if (uris.isEmpty()) {
      throw new LakeException(file + " has no 'hive.metastore.uris'. Set 'sync.hive.uris'.");
    }
    return parse(uris);
  }

  private static List<URI> parse(String uris) {
    if (uris.contains("@")) {
      throw new LakeException(
          "A metastore's URI takes no user or password. Write it as thrift://host:9083.");
    }
    return Stream.of(uris.split(",", -1)).map(String::strip).map(Endpoints::parseOne).toList();
  }

  private static URI parseOne(String text) {
    String problem =
        Text.quote(text) + " is not a metastore's URI. Write it as thrift://host:9083.";
    if (!text.matches("(?i)thrift://[^/?#]+:\\d{1,5}/?")) {
      throw new LakeException(problem);
    }
    try {
      URI uri = new URI(text);
      if (port(uri) < 1 || port(uri) > 0xffff) {
        throw new LakeException(problem);
      }
      return uri;
    } catch (URISyntaxException e) {
      throw new LakeException(problem, e);
    }
  }

  /** {@link URI#getHost} refuses the underscores that containers have in their names. */
  static String host(URI uri) {
    return uri.getAuthority().substring(0, uri.getAuthority().lastIndexOf(':'));
  }

  static int port(URI uri) {
    return Integer.parseInt(uri.getAuthority().substring(host(uri).length() + 1));
  }

  /** The file's settings without the {@code hive.} prefix, which Hive 3 made optional. */
  private static Map<String, String> read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new LakeException(
          "There is no "
              + Text.quote(file.toString())
              + ". A job reads 'sync.hive.conf-dir' on its JobManager; put the file there, or set 'sync.hive.uris' instead.");
    }
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
      DocumentBuilder builder = factory.newDocumentBuilder();
      builder.setErrorHandler(new DefaultHandler());
      NodeList properties = builder.parse(file.toFile()).getElementsByTagName("property");
      Map<String, String> site = new HashMap<>();
      for (int i = 0; i < properties.getLength(); i++) {
        Element property = (Element) properties.item(i);
        site.put(child(property, "name").replaceFirst("^hive\\.", ""), child(property, "value"));
      }
      return site;
    } catch (ParserConfigurationException | SAXException e) {
      throw new LakeException(file + " is not valid XML: " + e.getMessage(), e);
    }
  }

  private static String child(Element parent, String tag) {
    NodeList children = parent.getElementsByTagName(tag);
    return children.getLength() == 0 ? "" : children.item(0).getTextContent().strip();
  }
}
