package org.rowmatch.flink;

import java.util.Objects;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.rowmatch.Model;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.EventReader;
import org.rowmatch.stream.ResultMapper;
import org.rowmatch.stream.UpdateReport;

/**
 * Adds rules to a Flink job.
 *
 * <pre>{@code
 * Decided<Client, String> offers =
 *     FlinkRules.of("offers", model)
 *         .updatedBy(archives)
 *         .decide(clients, (client, offer) -> offer.get("Plan", String.class), Types.STRING);
 * }</pre>
 */
public final class FlinkRules {
  private final String name;
  private final Contract contract;
  private final DataStream<byte[]> archives;

  private FlinkRules(String name, Contract contract, DataStream<byte[]> archives) {
    this.name = Objects.requireNonNull(name, "name");
    this.contract = contract;
    this.archives = archives;
  }

  /**
   * Rules that start as {@code model}, which travels with the job, tables included.
   *
   * @param name unique in the job; a savepoint finds the rules by it
   */
  public static FlinkRules of(String name, Model model) {
    return new FlinkRules(name, new Contract(model), null);
  }

  /** The same rules, which each {@link org.rowmatch.stream.RuleArchive} of a stream replaces. */
  public FlinkRules updatedBy(DataStream<byte[]> archives) {
    return new FlinkRules(name, contract, Objects.requireNonNull(archives, "archives"));
  }

  /** Decides events that are records, beans, maps, or JSON as a string or as UTF-8 bytes. */
  public <E, R> Decided<E, R> decide(
      DataStream<E> events, ResultMapper<E, R> mapper, TypeInformation<R> type) {
    return decide(events, event -> event, mapper, type);
  }

  /** Decides what {@code reader} makes of each element. One that it cannot read has failed. */
  public <E, R> Decided<E, R> decide(
      DataStream<E> events,
      EventReader<E> reader,
      ResultMapper<E, R> mapper,
      TypeInformation<R> type) {
    var tags = Tags.of(contract, events.getType(), type);
    var decider = new Decider<>(reader, mapper, tags);
    SingleOutputStreamOperator<R> operator;
    DataStream<UpdateReport> reports = null;
    if (archives == null) {
      operator = events.process(new FixedFunction<>(contract, decider), type);
    } else {
      var checked =
          archives
              .process(new CheckFunction(contract), Update.TYPE)
              .forceNonParallel()
              .uid("rowmatch check " + name)
              .name("Check rules for " + name);
      var updates =
          checked
              .transform("Leave event time to the events", Update.TYPE, new Timeless<>())
              .forceNonParallel()
              .uid("rowmatch timeless " + name)
              .broadcast(Update.state());
      operator = events.connect(updates).process(new UpdatedFunction<>(contract, decider), type);
      reports = checked.getSideOutput(CheckFunction.REPORTS);
    }
    operator.uid("rowmatch decide " + name).name("Decide " + name);
    return new Decided<>(contract, operator, tags, reports);
  }
}
