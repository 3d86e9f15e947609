import pytest

from turnmine.sql.analyse import analyse
from turnmine.sql.frames.rewrite import with_values


def frame_of(sql):
    return analyse(sql, "snowflake").frame


def test_swapping_values_gives_the_frame_of_the_rewritten_query():
    sql = """
        select iff(owner = '{0}', 1, 0), count(*) from boats b left join moorings m on m.keeper = '{0}'
        where year = 2017 and b.id in (select boat_id from fines where payer = {1}) group by 1 order by 1"""

    swapped = with_values(frame_of(sql.format("Ysolde", 7)), {"Ysolde": "Kaleni", "7": "4"})

    assert swapped == frame_of(sql.format("Kaleni", 4))


@pytest.mark.parametrize(
    "sql",
    [
        "select doc:Ysolde from boats",
        "select 1 as ysolde_total from boats where owner = 'Ysolde'",
        "select 1 from dev_ysolde.boats where owner = 'Ysolde'",
        "select 1 from boats where owner = 'Ysolde' and note = 'ask YSOLDE'",
        "select 1 from boats where owner = 'Ysolde' and doc:ysolde = 1",
    ],
)
def test_there_is_no_frame_where_a_value_might_remain(sql):
    assert with_values(frame_of(sql), {"Ysolde": "Kaleni"}) is None
