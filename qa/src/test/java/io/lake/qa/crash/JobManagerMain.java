package io.lake.qa.crash;

import org.apache.flink.client.deployment.application.ApplicationClusterEntryPoint;
import org.apache.flink.client.program.PackagedProgram;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.entrypoint.ClusterEntrypoint;
import org.apache.flink.runtime.resourcemanager.StandaloneResourceManagerFactory;

/** A JobManager in application mode that runs {@link CrashJob}. */
public final class JobManagerMain extends ApplicationClusterEntryPoint {

  private JobManagerMain(Configuration configuration, PackagedProgram program) {
    super(configuration, program, StandaloneResourceManagerFactory.getInstance());
  }

  /** Takes the job's arguments. */
  public static void main(String[] args) throws Exception {
    Configuration configuration = GlobalConfiguration.loadConfiguration("conf");
    PackagedProgram program =
        PackagedProgram.newBuilder()
            .setEntryPointClassName(CrashJob.class.getName())
            .setArguments(args)
            .build();
    configureExecution(configuration, program);
    ClusterEntrypoint.runClusterEntrypoint(new JobManagerMain(configuration, program));
  }
}
