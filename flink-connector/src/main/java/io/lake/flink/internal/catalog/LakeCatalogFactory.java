package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.OptionParser;
import io.lake.table.spi.location.TableLocation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** Turns {@code 'type' = 'lake'} into a catalog. */
public final class LakeCatalogFactory implements CatalogFactory {
  private static final ConfigOption<String> WAREHOUSE =
      ConfigOptions.key("warehouse").stringType().noDefaultValue();
  private static final ConfigOption<String> DEFAULT_DATABASE =
      ConfigOptions.key("default-database").stringType().defaultValue("default");

  @Override
  public String factoryIdentifier() {
    return "lake";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(WAREHOUSE);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of(DEFAULT_DATABASE);
  }

  @Override
  public Catalog createCatalog(Context context) {
    Map<String, String> given = new HashMap<>(context.getOptions());
    given.remove("type");
    given.remove(FactoryUtil.PROPERTY_VERSION.key());
    Configuration options = OptionParser.parse(given, List.of(WAREHOUSE, DEFAULT_DATABASE));
    String path = options.get(WAREHOUSE);
    if (path == null) {
      throw new LakeException(
          "The catalog has no 'warehouse'. Add the option, with the directory that holds its databases.");
    }
    return new LakeCatalog(
        context.getName(),
        new Warehouse(TableLocation.of(path).with(given), options.get(DEFAULT_DATABASE)));
  }
}
