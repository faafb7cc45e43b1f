"""The SQL that turns run. It is built once, since building a statement takes longer than running it."""

from sqlalchemy import bindparam, select

from skill_md.store.database import Database
from skill_md.store.expiry import ANSWER_SECONDS
from skill_md.store.schema import answers, conversations


class Statements:
    """The statements for one database. `own_key` and `own_holder` name a conversation and the holder of its lease."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        now, row = database.now, conversations.c
        until = now + lease_seconds
        holder = bindparam("own_holder", type_=row.holder.type)
        owner = bindparam("new_owner", type_=row.owner.type)

        # It returns no row while another holder's lease lasts.
        self.acquire = (
            database.insert(conversations)
            .values(key=bindparam("own_key"), saved_at=now, holder=holder, held_until=until, open_turns=1, owner=owner)
            .on_conflict_do_update(
                index_elements=[row.key],
                set_={"holder": holder, "held_until": until, "open_turns": row.open_turns + 1, "owner": owner},
                where=row.held_until < now,
            )
            .returning(row.state, row.remnant, row.running, row.open_turns, (now - row.saved_at).label("idle"))
        )
        self.renew = (
            conversations.update()
            .where(row.key.in_(bindparam("keys", expanding=True)), row.holder.in_(bindparam("holders", expanding=True)))
            .values(held_until=until)
        )

        update_if_held = conversations.update().where(row.key == bindparam("own_key"), row.holder == holder)
        save_state = update_if_held.values(state=bindparam("new_state"), saved_at=now)
        self.begin_write = save_state.values(running=bindparam("new_running"), held_until=until)
        self.finish = save_state.values(
            remnant=bindparam("new_remnant"), running=None, holder=None, held_until=0, open_turns=0
        )
        # An abandoned turn stays counted as open, which tells the next one that a turn was lost.
        self.abandon = update_if_held.values(holder=None, held_until=0)
        self.give_back = self.abandon.values(open_turns=row.open_turns - 1)

        self.add_answer = database.insert(answers).values(saved_at=now).on_conflict_do_nothing()
        self.read_answer = select(answers.c.turn).where(answers.c.key == bindparam("key"))
        is_recent = answers.c.saved_at > now - ANSWER_SECONDS
        self.take_approval = answers.delete().where(answers.c.key == bindparam("own_key"), is_recent)
