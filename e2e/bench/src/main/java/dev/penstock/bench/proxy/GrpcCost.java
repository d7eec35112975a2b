package dev.penstock.bench.proxy;

import dev.penstock.bench.Lab;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "grpc", description = "CPU for a unary gRPC call, beside nginx.")
public final class GrpcCost implements Callable<Integer> {

  @Mixin final Race race = new Race();

  @Override
  public Integer call() throws Exception {
    Vertx vertx = Vertx.vertx();
    try (Lab lab = new Lab()) {
      int port =
          vertx
              .createHttpServer()
              .requestHandler(GrpcCost::echo)
              .listen(0, "127.0.0.1")
              .await()
              .actualPort();

      var all = new Contenders(lab, port, Contenders.Verdict.ADMIT_ALL);
      race.print(
          "A unary gRPC call of 100 bytes each way: 4 connections of 16 streams",
          Race.entries(Load.grpc(lab), all.penstock(), all.nginxForGrpc()));
    } finally {
      vertx.close().await();
    }
    return 0;
  }

  private static void echo(HttpServerRequest call) {
    call.body()
        .onSuccess(
            message ->
                call.response()
                    .putHeader("content-type", "application/grpc")
                    .putTrailer("grpc-status", "0")
                    .end(message));
  }
}
