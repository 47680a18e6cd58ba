package io.lake.flink.driver;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;
import org.apache.flink.runtime.rpc.pekko.PekkoRpcSystemLoader;

/**
 * Gives all clusters of a test's JVM the same classes for remote calls. Flink would unpack and load
 * them for each cluster, which takes most of the time that it needs to start.
 */
public final class SharedRpcSystem implements RpcSystemLoader {
  private static final RpcSystem SHARED = load();

  @Override
  public int getLoadPriority() {
    return -1;
  }

  @Override
  public RpcSystem loadRpcSystem(Configuration unused) {
    return SHARED;
  }

  private static RpcSystem load() {
    RpcSystem real = new PekkoRpcSystemLoader().loadRpcSystem(new Configuration());
    Runtime.getRuntime().addShutdownHook(new Thread(real::close));
    return (RpcSystem)
        Proxy.newProxyInstance(
            RpcSystem.class.getClassLoader(),
            new Class<?>[] {RpcSystem.class},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("close") ? null : method.invoke(real, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }
}
